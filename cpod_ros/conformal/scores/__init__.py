"""How margins vary from box to box."""
