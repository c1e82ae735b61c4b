"""Message types, for bags that carry no definitions and for the bags that we write."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from cpod_ros.messages import message_types

IMAGE, COMPRESSED_IMAGE = message_types.IMAGE, message_types.COMPRESSED_IMAGE
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
BOXES = message_types.BOXES
ATTRIBUTES = "diagnostic_msgs/msg/DiagnosticArray"
OBSTACLES = "vision_msgs/msg/Detection3DArray"
STATUS = "diagnostic_msgs/msg/DiagnosticStatus"
VISION_INFO = "vision_msgs/msg/VisionInfo"
LABEL_INFO = "vision_msgs/msg/LabelInfo"

HEADER = "std_msgs/Header header"
VISION_MSGS = {
    "Point2D": "float64 x, float64 y",
    "Pose2D": "Point2D position, float64 theta",
    "BoundingBox2D": "Pose2D center, float64 size_x, float64 size_y",
    "ObjectHypothesis": "string class_id, float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis, "
    "geometry_msgs/PoseWithCovariance pose",
    "Detection2D": f"{HEADER}, ObjectHypothesisWithPose[] results, BoundingBox2D bbox, string id",
    "Detection2DArray": f"{HEADER}, Detection2D[] detections",
    "BoundingBox3D": "geometry_msgs/Pose center, geometry_msgs/Vector3 size",
    "Detection3D": f"{HEADER}, ObjectHypothesisWithPose[] results, BoundingBox3D bbox, string id",
    "Detection3DArray": f"{HEADER}, Detection3D[] detections",
    "VisionInfo": f"{HEADER}, string method, string database_location, int32 database_version",
    "VisionClass": "uint16 class_id, string class_name",
    "LabelInfo": f"{HEADER}, VisionClass[] class_map, float32 threshold",
}
FOXY_VISION_MSGS = VISION_MSGS | {
    "Pose2D": "float64 x, float64 y, float64 theta",
    "ObjectHypothesisWithPose": "string id, float64 score, geometry_msgs/PoseWithCovariance pose",
    "Detection2D": f"{HEADER}, ObjectHypothesisWithPose[] results, BoundingBox2D bbox, "
    "sensor_msgs/Image source_img, bool is_tracking, string tracking_id",
}


@cache
def typestore(foxy: bool = False) -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    types: dict[str, Any] = {}
    for name, fields in (FOXY_VISION_MSGS if foxy else VISION_MSGS).items():
        types |= get_types_from_msg(fields.replace(", ", "\n"), f"vision_msgs/msg/{name}")
    store.register(types)
    return store
