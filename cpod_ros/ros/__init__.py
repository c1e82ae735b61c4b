"""The nodes and their messages: the only code that needs ROS."""

import os

# Read when OpenCV loads. Its idle threads would spin on the cores that DDS and the network need.
os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_WORKER", "0")
os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_MAIN", "0")
