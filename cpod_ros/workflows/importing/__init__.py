"""Data sets into bags."""
