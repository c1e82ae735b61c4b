"""Bags, messages, image encodings and label formats. Nothing here needs ROS."""
