"""Pair a bag's frames with their labels, by header stamp."""

import bisect
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, TypeVar

from cpod_ros.boxes import Detections, Size
from cpod_ros.errors import FrameError, RecordingError
from cpod_ros.offline.external_labels import ExternalLabels
from cpod_ros.offline.video_check import VideoCheck
from cpod_ros.progress import progress
from cpod_ros.recordings import types
from cpod_ros.recordings.annotation import Annotation
from cpod_ros.recordings.bag import ATTRIBUTES_TOPIC, IMAGE_TYPES, Bag, header_of, open_bag
from cpod_ros.recordings.images import digest_of, size_of

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Topics:
    """None: find it by type. With `detections`, recorded boxes stand in for a model."""

    image: str | None = None
    truth: str | None = None
    detections: str | None = None
    stamp_tolerance_ms: float = 0.0


@dataclass
class Frame:
    stamp: int
    time: int  # of recording; finds its message again
    labels: Annotation
    size: Size | None
    digest: str = ""  # of its image, if that was read
    detections: Detections | None = None
    appearance: tuple[float, ...] = ()


@dataclass
class Recording:
    path: Path
    image_topic: str | None
    frames: list[Frame] = field(default_factory=list)  # the labelled ones, by stamp
    is_video: bool = False
    unlabelled: int = 0
    bad_frames: int = 0
    first_failure: str = ""

    def count_failure(self, cause: object) -> None:
        self.bad_frames += 1
        self.first_failure = self.first_failure or str(cause)

    def check_usable(self) -> None:
        if not self.frames:
            cause = self.first_failure or "none is left"
            raise RecordingError(f"{self.path}: has no usable labelled frame: {cause}")


class ByStamp(Generic[T]):
    def __init__(self, items: dict[int, T], tolerance_ms: float) -> None:
        self.items, self._stamps, self._tolerance = items, sorted(items), tolerance_ms * 1e6

    def nearest(self, stamp: int) -> int:
        index = bisect.bisect(self._stamps, stamp)
        return min(self._stamps[max(index - 1, 0) : index + 1], key=lambda s: abs(s - stamp))

    def find(self, stamp: int) -> int | None:
        if self._stamps and abs((near := self.nearest(stamp)) - stamp) <= self._tolerance:
            return near
        return None


def read_recording(path: Path, topics: Topics, external: ExternalLabels | None) -> Recording:
    with open_bag(path) as bag:
        detections = topics.detections and bag.named(topics.detections, [types.BOXES])
        has_images = not detections or topics.image or len(bag.topics_of(IMAGE_TYPES)) == 1
        recording = Recording(path, bag.image_topic(topics.image) if has_images else None)
        attributes = read_attributes(bag)
        if external:
            labels = external.for_bag(bag, recording.image_topic or str(detections), attributes)
        else:
            truth = bag.truth_topic(topics.truth, detections)
            if truth == detections:
                raise RecordingError(
                    f"{path}: {truth} cannot be both the labels and the detections"
                )
            labels = _read_truths(bag, truth, recording)
        for stamp in labels.keys() & attributes.keys():
            labels[stamp] = replace(
                labels[stamp], attributes=attributes[stamp] | labels[stamp].attributes
            )
        check = VideoCheck()
        by_stamp = ByStamp(labels, topics.stamp_tolerance_ms)
        if detections:
            size = _resolution(bag, recording.image_topic)
            _pair(bag, detections, by_stamp, recording, _recorded_frames(bag, detections, size))
        else:
            topic = str(recording.image_topic)
            _pair(bag, topic, by_stamp, recording, _camera_frames(bag, topic, check))
    recording.frames.sort(key=lambda frame: frame.stamp)
    recording.check_usable()
    recording.is_video = check.is_video([frame.labels.boxes for frame in recording.frames])
    return recording


def read_attributes(bag: Bag) -> dict[int, dict[str, str]]:
    attributes = {}
    if ATTRIBUTES_TOPIC in bag.topics_of([types.ATTRIBUTES]):
        for _, _, data in bag.messages([ATTRIBUTES_TOPIC]):
            message = _named(bag, lambda d=data: bag.deserialize(ATTRIBUTES_TOPIC, d))  # type: ignore[misc]
            pairs = {pair.key: pair.value for status in message.status for pair in status.values}
            attributes[header_of(message).stamp] = pairs
    return attributes


def _named(bag: Bag, read: Callable[[], T]) -> T:
    try:
        return read()
    except FrameError as error:
        raise RecordingError(f"{bag.path}: {error}") from error


# Reads a message: its stamp, and a function that builds the frame should it have labels.
FrameReader = Callable[[bytes], tuple[int, Callable[[int, Annotation], Frame]]]


def _camera_frames(bag: Bag, topic: str, check: VideoCheck) -> FrameReader:
    def read(data: bytes) -> tuple[int, Callable[[int, Annotation], Frame]]:
        header, image = bag.image(topic, data)
        check.see(image)

        def build(time: int, labels: Annotation) -> Frame:
            check.probe()
            return Frame(header.stamp, time, labels, size_of(image), digest_of(image))

        return header.stamp, build

    return read


def _recorded_frames(bag: Bag, topic: str, size: Size | None) -> FrameReader:
    def read(data: bytes) -> tuple[int, Callable[[int, Annotation], Frame]]:
        message = bag.boxes(topic, data)
        stamp, boxes = message.header.stamp, message.boxes
        return stamp, lambda time, labels: Frame(stamp, time, labels, size, detections=boxes)

    return read


def _pair(
    bag: Bag, topic: str, labels: ByStamp[Annotation], recording: Recording, read: FrameReader
) -> None:
    taken: set[int] = set()
    unpaired = None
    for _, time, data in _messages(bag, topic):
        try:
            stamp, build = read(data)
            label_stamp = labels.find(stamp)
            if label_stamp is None:
                recording.unlabelled, unpaired = recording.unlabelled + 1, unpaired or stamp
                continue
            if label_stamp in taken:
                raise _repeated(bag, topic, stamp)
            taken.add(label_stamp)
            frame = build(time, labels.items[label_stamp])
        except FrameError as error:
            recording.count_failure(error)
            continue
        frame.labels = frame.labels.in_pixels(frame.size, f"{bag.path}, frame at {stamp}")
        recording.frames.append(frame)
    if not taken and unpaired is not None and labels.items:
        gap = abs(labels.nearest(unpaired) - unpaired) / 1e6
        cause = f"the nearest is {gap:,.3f} ms away; see --stamp-tolerance"
        raise RecordingError(
            f"{bag.path}: no label has the header stamp of a frame on {topic}: "
            + (cause if unpaired else "the frames' stamps are all zero")
        )
    if orphans := len(labels.items) - len(taken):
        log.warning("%s: %d label messages have no frame on %s", bag.path, orphans, topic)


def _read_truths(bag: Bag, topic: str, recording: Recording) -> dict[int, Annotation]:
    labels: dict[int, Annotation] = {}
    for _, _, data in _messages(bag, topic):
        try:
            message = bag.boxes(topic, data)
        except FrameError as error:
            recording.count_failure(f"on {topic}, {error}")
            continue
        if message.header.stamp in labels:
            raise _repeated(bag, topic, message.header.stamp)
        labels[message.header.stamp] = Annotation(message.boxes, message.ids, message.positions)
    return labels


def _messages(bag: Bag, topic: str) -> Iterator[tuple[str, int, bytes]]:
    return iter(
        progress(bag.messages([topic]), f"Reading {bag.path.name}", bag.topics[topic].count)
    )


def _repeated(bag: Bag, topic: str, stamp: int) -> RecordingError:
    cause = f"the header stamp {stamp / 1e9:.9f} is repeated" if stamp else "header stamps are zero"
    return RecordingError(f"{bag.path}: on {topic} {cause}, so frames and labels cannot be paired")


def _resolution(bag: Bag, image_topic: str | None) -> Size | None:
    """What recorded boxes were measured on, where the bag leaves no doubt."""
    infos = bag.topics_of([types.CAMERA_INFO])
    for topic, _, data in bag.messages([image_topic] if image_topic else infos * (len(infos) == 1)):
        try:
            if image_topic:
                return size_of(bag.image(topic, data)[1])
            info = bag.deserialize(topic, data)
            return (info.width, info.height) if info.width and info.height else None
        except FrameError:
            continue
    return None
