"""Boxes as yolo_ros publishes them, with masks and key points to read past."""

from cpod_ros.messages.message_types import YOLO_BOXES
from support.video_packets import STORE


def make(name, *fields):
    package, _, kind = name.rpartition("/")
    return STORE.types[f"{package or 'yolo_msgs'}/msg/{kind}"](*fields)


def yolo_message(message):
    boxes, point = message.boxes, make("geometry_msgs/Point", 1, 2, 3)
    pose = make("geometry_msgs/Pose", point, make("geometry_msgs/Quaternion", 0, 0, 0, 1))
    entries = []
    for row, (x1, y1, x2, y2) in enumerate(boxes.xyxy):
        centre = make("Point2D", (x1 + x2) / 2, (y1 + y2) / 2)
        entries.append(
            make(
                "Detection", 7, boxes.classes[row], boxes.score[row], message.ids[row],
                make("BoundingBox2D", make("Pose2D", centre, 0), make("Vector2", x2 - x1, y2 - y1)),
                make("BoundingBox3D", pose, make("geometry_msgs/Vector3", 1, 1, 1), "f" * row),
                make("Mask", 4, 4, [centre] * row),
                make("KeyPoint2DArray", [make("KeyPoint2D", 1, centre, 0.5)] * 2 * row),
                make("KeyPoint3DArray", [make("KeyPoint3D", 1, point, 0.5)] * row, "base_link"),
            )
        )  # fmt: skip
    stamp = make("builtin_interfaces/Time", *divmod(message.header.stamp, 10**9))
    header = make("std_msgs/Header", stamp, message.header.frame_id)
    return bytes(STORE.serialize_cdr(make("DetectionArray", header, entries), YOLO_BOXES[0]))
