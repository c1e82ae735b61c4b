"""A bag's files, whole or damaged."""
