"""ROS messages from and to their bytes, without ROS."""
