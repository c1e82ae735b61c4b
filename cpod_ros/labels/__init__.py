"""Label files of each supported format."""
