"""The nodes' commands. Without ROS they say so, where importing a node would give a traceback."""

import sys
from importlib import import_module

from cpod_ros.ros.tools.availability import NEEDS_ROS, why_no_ros


def safety_node() -> None:
    _run("safety_node")


def margin_node() -> None:
    _run("margin_node")


def guard_node() -> None:
    _run("guard_node")


def _run(node: str) -> None:
    if cause := why_no_ros():
        print(f"error: {NEEDS_ROS} ({cause})", file=sys.stderr)
        sys.exit(2)
    import_module(f"cpod_ros.ros.{node}").main()
