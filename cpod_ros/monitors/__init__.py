"""What watches the frames for reasons against the promise. Nothing here needs ROS."""
