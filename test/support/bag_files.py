"""The same messages in each kind of bag."""

from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from cpod_ros.bags import types
from cpod_ros.bags.bag import TRUTH_TOPIC, open_bag
from cpod_ros.messages import cdr

CAMERA = "/camera/image_raw/compressed"
NOETIC = {
    "ObjectHypothesisWithPose": "int64 id\nfloat64 score",
    "BoundingBox2D": "geometry_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "Detection2D": "ObjectHypothesisWithPose[] results\nBoundingBox2D bbox",
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
}


def contents(path):
    with open_bag(Path(path)) as bag:
        return [(t, time, bytes(data)) for t, time, data in bag.messages([CAMERA, TRUTH_TOPIC])]


def rewritten(source, path, storage="SQLITE3", mode="NONE", change=lambda *message: [message]):
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        kinds = {CAMERA: types.COMPRESSED_IMAGE, TRUTH_TOPIC: types.BOXES}
        ids = {
            t: writer.add_connection(t, kind, typestore=types.typestore())
            for t, kind in kinds.items()
        }
        odd = writer.add_connection(
            "/odd", "ours/msg/Odd", msgdef="not a definition!", rihs01="RIHS01_0"
        )
        writer.write(odd, 1, b"\0\1\0\0")
        changed = [each for message in contents(source) for each in change(*message)]
        for topic, time, data in sorted(changed, key=lambda message: message[1]):
            writer.write(ids[topic], time, data)
    return Path(path)


def as_ros1(source, path, compression):
    store = get_typestore(Stores.ROS1_NOETIC)
    for name, fields in NOETIC.items():
        store.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
    make = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    writer = rosbag1.Writer(path)
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        kinds = {CAMERA: types.COMPRESSED_IMAGE, TRUTH_TOPIC: types.BOXES}
        ids = {
            topic: writer.add_connection(topic, kind, typestore=store)
            for topic, kind in kinds.items()
        }
        for topic, time, data in contents(source):
            header = make["Header"](
                0, store.types["builtin_interfaces/msg/Time"](*divmod(time, 10**9)), "camera"
            )
            if topic == CAMERA:
                message = make["CompressedImage"](
                    header, "jpeg", np.frombuffer(cdr.read_image(data, True)[1].data, np.uint8)
                )
            else:
                boxes, entries = cdr.read_boxes(data).boxes, []
                for name, (x1, y1, x2, y2) in zip(boxes.classes, boxes.xyxy, strict=True):
                    box = make["BoundingBox2D"](
                        make["Pose2D"]((x1 + x2) / 2, (y1 + y2) / 2, 0), x2 - x1, y2 - y1
                    )
                    coco_id = {"person": 1, "car": 3, "ignore": 90}[name]
                    entries.append(
                        make["Detection2D"]([make["ObjectHypothesisWithPose"](coco_id, 1)], box)
                    )
                message = make["Detection2DArray"](header, entries)
            writer.write(ids[topic], time, store.serialize_ros1(message, kinds[topic]))
    return path
