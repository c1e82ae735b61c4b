"""From cameras' walls and statuses to a safe speed, without ROS."""
