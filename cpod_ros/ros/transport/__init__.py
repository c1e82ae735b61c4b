"""How messages reach a node."""
