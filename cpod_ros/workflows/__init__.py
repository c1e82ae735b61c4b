"""Each command's work, without its flags and printing."""
