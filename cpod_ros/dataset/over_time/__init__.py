"""Follow objects and detections from frame to frame."""
