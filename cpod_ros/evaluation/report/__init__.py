"""The evaluation's HTML page."""
