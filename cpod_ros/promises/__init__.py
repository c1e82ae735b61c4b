"""The promises beside the boxes': a folder for each kind."""
