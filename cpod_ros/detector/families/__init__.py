"""A module for each family of models."""
