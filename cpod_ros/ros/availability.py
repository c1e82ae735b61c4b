"""Whether ROS can be used, and which. This module itself needs none."""

import os
from importlib import import_module, metadata

from cpod_ros.support.errors import one_line

NEEDS_ROS = "this needs ROS 2 with vision_msgs; source it or run `make setup`"
FIRST_RCLPY = {"kilted": 9, "jazzy": 7, "iron": 4, "humble": 0}  # major versions


def why_no_ros() -> str:
    try:
        for module in ("rclpy", "vision_msgs.msg", "diagnostic_msgs.msg"):
            import_module(module)
    except ImportError as error:
        return one_line(error)
    return ""


def distribution() -> str:
    """Its name. Names sort by age. The wheels set no ROS_DISTRO, so there rclpy's version tells."""
    if sourced := os.environ.get("ROS_DISTRO"):
        return sourced
    try:
        major = int(metadata.version("rclpy").split(".")[0])
    except metadata.PackageNotFoundError:
        return "rolling"
    return next(name for name, first in FIRST_RCLPY.items() if major >= first)


def private_network() -> dict[str, str]:
    """Variables that keep ROS on this machine, in a domain that others are unlikely to use."""
    variables = {
        "ROS_DOMAIN_ID": str(20 + os.getpid() % 80),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
    }
    # Humble knows only this one; later releases warn of it.
    return variables | ({"ROS_LOCALHOST_ONLY": "1"} if distribution() == "humble" else {})


def child_environment() -> dict[str, str]:
    """With the ROS wheels, a child must set up its library path again."""
    return {k: v for k, v in os.environ.items() if k != "_ROS_WHEELS_BOOTSTRAP_COMPLETE"}
