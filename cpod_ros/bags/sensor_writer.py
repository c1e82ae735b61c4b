"""Write transforms, odometry, clouds and scans into a bag."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from cpod_ros.bags.writer import TF_STATIC, BagWriter, header_message, message
from cpod_ros.core.boxes import Floats
from cpod_ros.messages import message_types
from cpod_ros.messages.cdr import Header

Joint = tuple[str, str, Floats]  # a parent, its child, and the child's pose as a matrix
ODOM, BASE = "odom", "base_link"
FLOAT32 = 7  # of sensor_msgs/PointField


def write_transforms(bag: BagWriter, stamp: int, joints: Sequence[Joint], is_static: bool) -> None:
    transforms = [
        _geometry(
            "TransformStamped", header_message(Header(stamp, parent)), child,
            _geometry("Transform", _geometry("Vector3", *pose[:3, 3]), _quaternion(pose)),
        )
        for parent, child, pose in joints
    ]  # fmt: skip
    bag.whole(TF_STATIC if is_static else "/tf", stamp, message(message_types.TF, transforms))


def write_odometry(bag: BagWriter, stamp: int, pose: Floats, twist: Sequence[float]) -> None:
    """On /odom and /tf. `twist` is the base's speed along its three axes, then about them."""
    place = _geometry("Pose", _geometry("Point", *pose[:3, 3]), _quaternion(pose))
    speed = _geometry("Twist", _geometry("Vector3", *twist[:3]), _geometry("Vector3", *twist[3:]))
    bag.stamped(
        "/odom", message_types.ODOMETRY, Header(stamp, ODOM), BASE,
        _geometry("PoseWithCovariance", place, np.zeros(36)),
        _geometry("TwistWithCovariance", speed, np.zeros(36)),
    )  # fmt: skip
    write_transforms(bag, stamp, [(ODOM, BASE, pose)], is_static=False)


def write_cloud(bag: BagWriter, topic: str, header: Header, points: NDArray[np.float32]) -> None:
    """`points` has rows of x, y, z and intensity."""
    fields = [
        message("sensor_msgs/msg/PointField", name, 4 * column, FLOAT32, 1)
        for column, name in enumerate(("x", "y", "z", "intensity"))
    ]
    data = np.ascontiguousarray(points, "<f4").view(np.uint8).ravel()
    layout = 1, len(points), fields, False, 16, len(data)
    bag.stamped(topic, message_types.CLOUD, header, *layout, data, bool(np.isfinite(points).all()))


def write_scan(
    bag: BagWriter, topic: str, header: Header, angles: Floats, ranges: Floats, reach: float
) -> None:
    sweep = angles[0], angles[-1], angles[1] - angles[0], 0.0, 0.0, 0.05, reach
    readings = ranges.astype(np.float32), np.empty(0, np.float32)
    bag.stamped(topic, message_types.SCAN, header, *sweep, *readings)


def _geometry(kind: str, *fields: Any) -> Any:
    return message(f"geometry_msgs/msg/{kind}", *fields)


def _quaternion(pose: Floats) -> Any:
    return _geometry("Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
