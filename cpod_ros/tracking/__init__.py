"""Follow boxes from frame to frame, and foresee where their sides will go. No ROS."""
