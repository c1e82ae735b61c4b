"""Plumbing that knows nothing of boxes: errors, text, files and progress."""
