"""From evidence to the margins of the boxes."""
