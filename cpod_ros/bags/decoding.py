"""A bag's messages as frames and boxes, whichever ROS wrote them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from cpod_ros.bags import types
from cpod_ros.bags.bag import Bag
from cpod_ros.images.encodings import CompressedImage, RawImage, video_codec_of
from cpod_ros.messages import cdr, message_types
from cpod_ros.messages.cdr import BoxMessage, Header
from cpod_ros.messages.video import Arrival, Frames
from cpod_ros.messages.yolo_msgs import read_yolo_boxes
from cpod_ros.support.errors import FrameError, one_line
from cpod_ros.support.progress import progress


def header_of(message: Any) -> Header:
    header = getattr(message, "header", message)  # Foxglove's messages have the fields themselves
    stamp = getattr(header, "stamp", None) or header.timestamp
    return Header(stamp.sec * cdr.NANOSECONDS + stamp.nanosec, header.frame_id)


def header_if_readable(data: bytes) -> Header | None:
    with suppress(FrameError):
        return cdr.read_header(data)
    return None


def read_header(bag: Bag, topic: str, data: bytes) -> Header:
    return header_of(deserialize(bag, topic, data)) if bag.is_ros1(topic) else cdr.read_header(data)


def first_header(bag: Bag, topic: str) -> Header | None:
    for _, _, data in bag.messages([topic]):
        with suppress(FrameError):
            return read_header(bag, topic, data)
    return None


@lru_cache(maxsize=16)
def _typestore(kind: str, definition: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, kind))
    return store


def _from_older_layout(message: Any) -> BoxMessage:
    """vision_msgs of ROS 1 and Foxy, where a hypothesis has an `id` and a centre is flat."""
    if len(message.detections) > cdr.MAX_BOXES:
        raise FrameError(f"more than {cdr.MAX_BOXES:,} boxes in a frame")
    rows, classes, ids = [], [], []
    try:
        for detection in message.detections:
            box, centre = detection.bbox, detection.bbox.center
            best = max(detection.results, key=lambda result: result.score, default=None)
            score = best.score if best else 0
            rows.append([centre.x, centre.y, centre.theta, box.size_x, box.size_y, score, *[0] * 4])
            classes.append(str(best.id) if best else "")
            ids.append(getattr(detection, "tracking_id", ""))
    except AttributeError as error:
        raise FrameError(f"an unknown layout of Detection2DArray: {error}") from error
    return cdr.box_message(header_of(message), rows, classes, ids)


def is_video(bag: Bag, topic: str) -> bool:
    for _, _, data in bag.messages([topic]):
        with suppress(FrameError):
            return bool(video_codec_of(image_of(bag, topic, data)[1]))
    return False


def frames_of(
    bag: Bag, topic: str, activity: str = "", start: int | None = None, stop: int | None = None
) -> Iterator[Arrival[int]]:
    """One for each image of a camera, or for each packet of its video that holds a frame."""
    frames, messages = Frames[int](), bag.messages([topic], start, stop)
    shown = progress(messages, activity, bag.topics[topic].count) if activity else messages
    for _, time, data in shown:
        try:
            header, image = image_of(bag, topic, data)
        except FrameError as error:
            yield from frames.miss()
            yield Arrival(time, header_if_readable(data), failure=str(error))
        else:
            yield from frames.take(time, header, image)
    yield from frames.finish()


def image_of(bag: Bag, topic: str, data: bytes) -> tuple[Header, RawImage | CompressedImage]:
    """One message as it is stored. A video's packets need `frames_of`."""
    kind = bag.topics[topic].type
    if not bag.is_ros1(topic):
        return cdr.read_camera(data, kind)
    m = deserialize(bag, topic, data)
    if kind != types.IMAGE:
        name = m.encoding if kind == message_types.FFMPEG_PACKET else m.format
        return header_of(m), CompressedImage(name, m.data.data)
    layout = (m.width, m.height, m.encoding, bool(m.is_bigendian), m.step)
    return header_of(m), RawImage(*layout, m.data.data)


def boxes_of(bag: Bag, topic: str, data: bytes) -> BoxMessage:
    if bag.topics[topic].type in message_types.YOLO_BOXES:
        return read_yolo_boxes(data)
    definition = bag.topics[topic].definition
    if not bag.is_ros1(topic) and "source_img" not in definition:
        try:
            return cdr.read_boxes(data)
        except FrameError as error:
            if definition or "vision_msgs 4" not in str(error):
                raise
    return _from_older_layout(deserialize(bag, topic, data))


def deserialize(bag: Bag, topic: str, data: bytes) -> Any:
    kind, definition = bag.topics[topic].type, bag.topics[topic].definition
    try:
        store = _typestore(kind, definition) if definition else types.typestore(foxy=True)
        read = store.deserialize_ros1 if bag.is_ros1(topic) else store.deserialize_cdr
        return read(data, kind)
    except Exception as error:  # so can a damaged message or definition
        raise FrameError(f"a damaged {kind} message: {one_line(error)}") from error
