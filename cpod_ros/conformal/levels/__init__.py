"""What a promise about boxes is about: a module for each `--level`."""
