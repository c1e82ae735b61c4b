"""What a node publishes."""
