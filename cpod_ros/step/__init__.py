"""One frame's way to an answer, for the nodes and the offline tools alike."""
