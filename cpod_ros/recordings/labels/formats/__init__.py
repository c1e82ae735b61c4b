"""The label formats, a module each."""
