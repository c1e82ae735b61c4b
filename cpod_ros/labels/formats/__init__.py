"""A module for each label format."""
