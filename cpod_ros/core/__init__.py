"""The values that everything shares: boxes, classes, pictures, cameras and positions."""
