"""A bag's topics and messages, whichever ROS wrote it."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from cpod_ros.errors import CpodError, FrameError, RecordingError, one_line
from cpod_ros.progress import progress
from cpod_ros.recordings import cdr, message_types
from cpod_ros.recordings.bags import types
from cpod_ros.recordings.bags.storage import open_parts
from cpod_ros.recordings.bags.storage.base import END_OF_TIME, ROS1, Message, Topic
from cpod_ros.recordings.bags.storage.part import Part
from cpod_ros.recordings.cdr import BoxMessage, Header
from cpod_ros.recordings.images import (
    CompressedImage,
    RawImage,
    encoding_of,
    is_depth,
    video_codec_of,
)
from cpod_ros.recordings.images.video import Arrival, Frames
from cpod_ros.recordings.yolo_msgs import read_yolo_boxes

IMAGE_TYPES = message_types.CAMERAS
IMAGE_TOPIC = "/camera/image_raw"
CAMERA_INFO_TOPIC = "/camera/camera_info"
TRUTH_TOPIC = "/ground_truth"
DETECTIONS_TOPIC = "/detections"
ATTRIBUTES_TOPIC = "/frame_attributes"
PROBED_FOR_DEPTH = 3
TRANSPORT = re.compile(r"/(compressed|ffmpeg|foxglove)$")


class NoLabels(RecordingError):
    """The bag may still serve the drift monitor."""


@contextmanager
def open_bag(path: Path) -> Iterator["Bag"]:
    with ExitStack() as stack:
        with _naming(path):
            parts, lost = open_parts(path, stack)
        yield Bag(path, parts, lost)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except CpodError:
        raise
    except Exception as error:  # a damaged file can raise anything in its reader
        raise RecordingError(f"{path}: cannot be read: {one_line(error)}") from error


class Bag:
    def __init__(self, path: Path, parts: Sequence[Part], lost_parts: int = 0) -> None:
        self.path, self._parts, self._lost_parts = path, parts, lost_parts
        self.topics: dict[str, Topic] = {}
        for topic in (topic for part in parts for topic in part.topics):
            earlier = self.topics.get(topic.name, replace(topic, count=0))
            self.topics[topic.name] = replace(earlier, count=earlier.count + topic.count)

    def messages(
        self, topics: Collection[str], start: int | None = None, stop: int | None = None
    ) -> Iterator[Message]:
        start = -END_OF_TIME if start is None else start
        stop = END_OF_TIME if stop is None else stop
        with _naming(self.path):
            for part in self._parts:
                yield from part.messages(topics, start, stop)

    def read(self, topic: str, activity: str = "") -> Iterator[tuple[int, bytes]]:
        """One topic's times and messages. With an `activity`, slow reading shows its progress."""
        messages = self.messages([topic])
        shown = progress(messages, activity, self.topics[topic].count) if activity else messages
        return ((time, data) for _, time, data in shown)

    @property
    def damaged_files(self) -> int:
        """Some damage shows only while messages are read, so ask afterwards."""
        return self._lost_parts + sum(bool(part.damage) for part in self._parts)

    def runs_on(self, first: int, last: int) -> tuple[int, int]:
        """For how long it was recording, on any topic, before `first` and after `last`."""
        start = next((time for _, time, _ in self.messages(self.topics, stop=first)), first)
        end = max((time for _, time, _ in self.messages(self.topics, start=last)), default=last)
        return first - start, end - last

    def span(self) -> tuple[int, int] | None:
        """The times of its first and last image or boxes, found without reading those between."""
        topics = self.topics_of([*IMAGE_TYPES, *message_types.DETECTIONS])

        def next_from(start: int | None) -> int | None:
            return next((time for _, time, _ in self.messages(topics, start)), None)

        if (first := next_from(None)) is None:
            return None
        last, step = first, 10**9
        while step >= 10**9:
            later = next_from(min(last + step, END_OF_TIME))
            last, step = (last, step // 4) if later is None else (later, step * 2)
        return first, max(time for _, time, _ in self.messages(topics, last))

    def topics_of(self, kinds: Collection[str]) -> list[str]:
        usable = (topic for topic in self.topics.values() if topic.count and topic.is_readable)
        return [topic.name for topic in usable if topic.type in kinds]

    def is_ros1(self, topic: str) -> bool:
        return self.topics[topic].encoding == ROS1

    def is_video(self, topic: str) -> bool:
        for _, _, data in self.messages([topic]):
            with suppress(FrameError):
                return bool(video_codec_of(self.image(topic, data)[1]))
        return False

    def named(self, name: str, kinds: Collection[str]) -> str:
        """The topic that the user named, with or without its leading slash."""
        found = self.topics_of(kinds)
        for topic in found:
            if topic.lstrip("/") == name.lstrip("/"):
                return topic
        kind = " or ".join(dict.fromkeys(kind.split("/")[-1] for kind in kinds))
        raise RecordingError(
            f"{self.path}: has no {kind} messages on {name}; it has: {', '.join(found) or 'none'}"
            + self._unreadable()
        )

    def image_topic(self, name: str | None) -> str:
        if name:
            return self.named(name, IMAGE_TYPES)
        found = [t for t in self.topics_of(IMAGE_TYPES) if not t.endswith("/debug_image")]
        if len(found) > 1:
            # A depth topic is no choice, and one camera's raw and compressed topics are one.
            found = [t for t in found if not self._is_no_camera(t)] or found
            found = [t for t in found if TRANSPORT.sub("", t) not in set(found) - {t}]
        return self._only(found, "image", "--image-topic")

    def truth_topic(self, name: str | None, detections: str | None = None) -> str:
        if name:
            try:
                return self.named(name, [types.BOXES])
            except RecordingError as error:
                raise NoLabels(str(error)) from error
        found = [topic for topic in self.topics_of([types.BOXES]) if topic != detections]
        if usual := [topic for topic in found if topic.strip("/") == TRUTH_TOPIC.strip("/")]:
            return usual[0]
        # A detector's own boxes as labels would give margins near zero.
        outputs = ("detections", "safety_boxes", "inner_boxes", "remembered_boxes")
        found = [topic for topic in found if not any(word in topic.lower() for word in outputs)]
        if not found:
            raise NoLabels(
                f"{self.path}: has no labels (a Detection2DArray on {TRUTH_TOPIC}); "
                f"give --truth-topic, --labels or --teacher{self._unreadable()}"
            )
        return self._only(found, "label", "--truth-topic")

    def frames(
        self, topic: str, activity: str = "", start: int | None = None, stop: int | None = None
    ) -> Iterator[Arrival[int]]:
        """One for each image of a camera, or for each packet of its video that holds a frame."""
        frames, messages = Frames[int](), self.messages([topic], start, stop)
        shown = progress(messages, activity, self.topics[topic].count) if activity else messages
        for _, time, data in shown:
            try:
                header, image = self.image(topic, data)
            except FrameError as error:
                yield from frames.miss()
                yield Arrival(time, header_if_readable(data), failure=str(error))
            else:
                yield from frames.take(time, header, image)
        yield from frames.finish()

    def image(self, topic: str, data: bytes) -> tuple[Header, RawImage | CompressedImage]:
        """One message as it is stored. A video's packets need `frames`."""
        kind = self.topics[topic].type
        if not self.is_ros1(topic):
            return cdr.read_camera(data, kind)
        m = self.deserialize(topic, data)
        if kind != types.IMAGE:
            name = m.encoding if kind == message_types.FFMPEG_PACKET else m.format
            return header_of(m), CompressedImage(name, m.data.data)
        layout = (m.width, m.height, m.encoding, bool(m.is_bigendian), m.step)
        return header_of(m), RawImage(*layout, m.data.data)

    def boxes(self, topic: str, data: bytes) -> BoxMessage:
        if self.topics[topic].type in message_types.YOLO_BOXES:
            return read_yolo_boxes(data)
        definition = self.topics[topic].definition
        if not self.is_ros1(topic) and "source_img" not in definition:
            try:
                return cdr.read_boxes(data)
            except FrameError as error:
                if definition or "vision_msgs 4" not in str(error):
                    raise
        return _from_older_layout(self.deserialize(topic, data))

    def deserialize(self, topic: str, data: bytes) -> Any:
        kind, definition = self.topics[topic].type, self.topics[topic].definition
        try:
            store = _typestore(kind, definition) if definition else types.typestore(foxy=True)
            read = store.deserialize_ros1 if self.is_ros1(topic) else store.deserialize_cdr
            return read(data, kind)
        except Exception as error:  # so can a damaged message or definition
            raise FrameError(f"a damaged {kind} message: {one_line(error)}") from error

    def _is_no_camera(self, topic: str) -> bool:
        """Its first messages are depth images, or the empty ones of a transport that failed."""
        try:
            first = islice(self.messages([topic]), PROBED_FOR_DEPTH)
            images = [self.image(topic, data)[1] for _, _, data in first]
        except FrameError:
            return False
        # Only in mono16 can a message be either, so only there does the name count.
        is_named_depth = "depth" in topic.lower()
        return all(
            is_depth(image) or not image.data or (is_named_depth and "mono16" in encoding_of(image))
            for image in images
        )

    def _unreadable(self) -> str:
        """The end of an error, where the topic that is sought may be there in another encoding."""
        topics = [topic for topic in self.topics.values() if topic.count and not topic.is_readable]
        encodings = " or ".join(sorted({topic.encoding for topic in topics}))
        names = ", ".join(topic.name for topic in topics)
        return f"; only ROS messages are read, not the {encodings} on {names}" if topics else ""

    def _only(self, found: list[str], what: str, flag: str) -> str:
        if len(found) == 1:
            return found[0]
        if found:
            listed = ", ".join(sorted(found))
            raise RecordingError(f"{self.path}: has several {what} topics ({listed}); use {flag}")
        if not any(topic.count for topic in self.topics.values()):
            raise RecordingError(f"{self.path}: is empty")
        raise RecordingError(
            f"{self.path}: has no {what} topic{self._unreadable()}; see `cpod inspect`"
        )


def header_of(message: Any) -> Header:
    header = getattr(message, "header", message)  # Foxglove's messages have the fields themselves
    stamp = getattr(header, "stamp", None) or header.timestamp
    return Header(stamp.sec * cdr.NANOSECONDS + stamp.nanosec, header.frame_id)


def header_if_readable(data: bytes) -> Header | None:
    with suppress(FrameError):
        return cdr.read_header(data)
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
