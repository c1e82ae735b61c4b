"""What `cpod play` and `cpod doctor` need of ROS."""
