"""The demo's street as a camera with a video encoder would send it."""

from collections import Counter
from pathlib import Path

import numpy as np
from rosbags import rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from cpod_ros.bags import types
from cpod_ros.images.encodings import CompressedImage
from cpod_ros.messages import cdr, message_types

PERIOD = 10**8
TOPIC = "/camera/video"
MESSAGES = Path(__file__).parents[2] / "dev" / "messages"
KINDS = [types.COMPRESSED_IMAGE, message_types.FFMPEG_PACKET, message_types.COMPRESSED_VIDEO]


def stamp_of(number):
    return 10**9 + number * PERIOD


def typestore():
    store = get_typestore(Stores.ROS2_JAZZY)
    for package in ("ffmpeg_image_transport_msgs", "foxglove_msgs", "yolo_msgs"):
        definitions = {}
        for file in (MESSAGES / package / "msg").iterdir():
            definitions |= get_types_from_msg(file.read_text(), f"{package}/msg/{file.stem}")
        store.register(definitions)
    return store


STORE = typestore()


def serialized(kind, number, data, codec="h264"):
    """By rosbags, and with the codec named as each kind's makers name it."""
    if kind == types.COMPRESSED_IMAGE:
        return cdr.write_image(cdr.Header(stamp_of(number), "camera"), CompressedImage(codec, data))
    stamp = STORE.types["builtin_interfaces/msg/Time"](*divmod(stamp_of(number), 10**9))
    data = np.frombuffer(data, np.uint8)
    fields = stamp, "camera", data, codec
    if kind == message_types.FFMPEG_PACKET:
        header = STORE.types["std_msgs/msg/Header"](stamp, "camera")
        name = {"h264": "libx264", "h265": "hevc;yuv420p;bgr8;bgr8"}[codec]
        fields = header, 0, 0, name, number, 0, False, data
    return bytes(STORE.serialize_cdr(STORE.types[kind](*fields), kind))


def write_messages(path, messages):
    """Of topics, types and bytes; each topic has a message every period."""
    with rosbag2.Writer(Path(path), version=9) as writer:
        connections, places = {}, Counter()
        for topic, kind, data in messages:
            if topic not in connections:
                store = STORE if kind in STORE.types else types.typestore()
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], stamp_of(places[topic]), data)
            places[topic] += 1
    return Path(path)


def video_messages(packets, kind=types.COMPRESSED_IMAGE, codec="h264"):
    return [(TOPIC, kind, serialized(kind, *packet, codec)) for packet in packets]
