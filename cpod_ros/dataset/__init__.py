"""From bags to evidence: `collect`, then `prepare`."""
