"""The nodes' commands. Without ROS they say so, where importing a node would give a traceback."""

import sys

from cpod_ros.ros.availability import NEEDS_ROS, why_no_ros


def safety_node() -> None:
    _exit_without_ros()
    from cpod_ros.ros.safety_node import main

    main()


def margin_node() -> None:
    _exit_without_ros()
    from cpod_ros.ros.margin_node import main

    main()


def guard_node() -> None:
    _exit_without_ros()
    from cpod_ros.ros.guard_node import main

    main()


def _exit_without_ros() -> None:
    if cause := why_no_ros():
        print(f"error: {NEEDS_ROS} ({cause})", file=sys.stderr)
        sys.exit(2)
