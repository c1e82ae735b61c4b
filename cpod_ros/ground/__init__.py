"""From safety boxes to distances on the ground. Nothing here needs ROS."""
