"""The nodes and their messages: the only code that needs ROS."""
