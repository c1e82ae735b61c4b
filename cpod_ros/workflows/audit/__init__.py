"""The node's monitors over field bags."""
