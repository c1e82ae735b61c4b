"""What a promise can be about."""
