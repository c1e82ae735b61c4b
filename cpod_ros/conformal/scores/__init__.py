"""How margins vary from box to box: a module for each `--score`."""
