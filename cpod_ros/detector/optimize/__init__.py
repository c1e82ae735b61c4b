"""Make a network cheaper."""
