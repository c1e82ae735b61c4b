"""Read ROS 1 and ROS 2 bags, whole or damaged, and write ROS 2 bags."""
