"""The parameters that a node was given, which ROS would drop in silence if they do not fit.

This package needs no ROS.
"""
