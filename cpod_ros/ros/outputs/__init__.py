"""What a node publishes for each camera."""
