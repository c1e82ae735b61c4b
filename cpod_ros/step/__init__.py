"""A frame's way to safety boxes, as the nodes and `cpod replay` go it."""
