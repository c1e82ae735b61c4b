"""Pair a bag's frames with their labels, by header stamp."""

import bisect
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from cpod_ros.boxes import check_received
from cpod_ros.errors import CpodError, FrameError, RecordingError
from cpod_ros.offline.pairing.external_labels import ExternalLabels
from cpod_ros.offline.pairing.recording import LabelledFrame, RecordedFrame, Recording
from cpod_ros.offline.pairing.sizes import Sizes, camera_beside_boxes
from cpod_ros.offline.pairing.video_check import VideoCheck
from cpod_ros.progress import progress
from cpod_ros.recordings import cdr
from cpod_ros.recordings.annotation import IMAGE_NAME, SEQUENCE, SOURCE_KIND, Annotation
from cpod_ros.recordings.bags import types
from cpod_ros.recordings.bags.reader import ATTRIBUTES_TOPIC, Bag, header_of, open_bag
from cpod_ros.recordings.images import digest_of, size_of

MAX_REPEATED_SHARE = 0.2  # beyond it, stamps are too coarse or two cameras share the topic


@dataclass(frozen=True)
class Topics:
    """None: find it by type. With `detections`, recorded boxes stand in for a model."""

    image: str | None = None
    truth: str | None = None
    detections: str | None = None
    stamp_tolerance_ms: float = 0.0
    # A labelled frame that the recorded detector did not answer was dropped, not missed.
    dropped_frames: bool = False

    def check_source(self, model: object) -> None:
        if (model is None) == (self.detections is None):
            raise CpodError("give either --model or --detections-topic")


class ByStamp:
    def __init__(self, stamps: Iterable[int], tolerance_ms: float) -> None:
        self._stamps, self._tolerance = sorted(stamps), tolerance_ms * 1e6

    def nearest(self, stamp: int) -> int:
        index = bisect.bisect(self._stamps, stamp)
        return min(self._stamps[max(index - 1, 0) : index + 1], key=lambda s: abs(s - stamp))

    def find(self, stamp: int) -> int | None:
        if self._stamps and abs((near := self.nearest(stamp)) - stamp) <= self._tolerance:
            return near
        return None


def read_recording(
    path: Path, topics: Topics, external: ExternalLabels | None, with_labels: bool = True
) -> Recording:
    with open_bag(path) as bag:
        detections = topics.detections and _detections_topic(bag, topics.detections)
        camera = (
            camera_beside_boxes(bag, topics.image) if detections else bag.image_topic(topics.image)
        )
        recording, attributes = Recording(path, camera, detections), read_attributes(bag)
        labels = _labels(bag, recording, topics, external, attributes) if with_labels else {}
        check = _video_check(bag, camera, attributes)
        _pair(bag, recording, labels, topics, check)
        recording.left_out["damaged or missing bag files, wholly or in part"] += bag.damaged_files
    recording.looks = check.looks([frame.labels.boxes for frame in recording.frames])
    if with_labels:
        recording.check_usable()
    return recording


def read_attributes(bag: Bag) -> dict[int, dict[str, str]]:
    attributes = {}
    if ATTRIBUTES_TOPIC in bag.topics_of([types.ATTRIBUTES]):
        for _, _, data in bag.messages([ATTRIBUTES_TOPIC]):
            try:
                message = bag.deserialize(ATTRIBUTES_TOPIC, data)
            except FrameError as error:
                raise RecordingError(f"{bag.path}: {error}") from error
            pairs = {pair.key: pair.value for status in message.status for pair in status.values}
            attributes[header_of(message).stamp] = pairs
    return attributes


def _detections_topic(bag: Bag, name: str) -> str:
    """A detector that found nothing in a whole bag may have left its topic without a message."""
    own = (t for t in bag.topics.values() if t.name.lstrip("/") == name.lstrip("/"))
    return next((t.name for t in own if t.type == types.BOXES), "") or bag.named(
        name, [types.BOXES]
    )


def _video_check(bag: Bag, camera: str | None, attributes: dict[int, dict[str, str]]) -> VideoCheck:
    is_imported = any(IMAGE_NAME in values for values in attributes.values())
    is_sequence = any(values.get(SOURCE_KIND) == SEQUENCE for values in attributes.values())
    images = bag.topics[camera].count if camera else 0
    return VideoCheck(images, is_imported, is_imported and not is_sequence)


def _labels(
    bag: Bag,
    recording: Recording,
    topics: Topics,
    external: ExternalLabels | None,
    attributes: dict[int, dict[str, str]],
) -> dict[int, Annotation]:
    if external:
        topic = recording.image_topic or str(recording.detections_topic)
        labels = external.for_bag(bag, topic, attributes)
    else:
        labels = _read_truths(
            bag, bag.truth_topic(topics.truth, recording.detections_topic), recording
        )
    for stamp in labels.keys() & attributes.keys():
        joined = attributes[stamp] | labels[stamp].attributes
        labels[stamp] = replace(labels[stamp], attributes=joined)
    return labels


def _read_truths(bag: Bag, topic: str, recording: Recording) -> dict[int, Annotation]:
    if topic == recording.detections_topic:
        raise RecordingError(f"{bag.path}: {topic} cannot be both the labels and the detections")
    labels: dict[int, Annotation] = {}
    repeated = []
    for _, _, data in _messages(bag, topic):
        try:
            message = bag.boxes(topic, data)
        except FrameError as error:
            recording.count_failure(f"on {topic}, {error}")
            continue
        if message.header.stamp in labels:
            repeated.append(message.header.stamp)
        else:
            labels[message.header.stamp] = Annotation(message.boxes, message.ids, message.positions)
    _check_repeats(bag, topic, repeated, len(labels))
    recording.left_out["label messages that repeat a stamp"] += len(repeated)
    return labels


def _pair(
    bag: Bag, recording: Recording, labels: dict[int, Annotation], topics: Topics, check: VideoCheck
) -> None:
    """Each label message goes to the frame nearest to it, if no other label is nearer to that."""
    topic = recording.detections_topic or str(recording.image_topic)
    by_label = ByStamp(labels, topics.stamp_tolerance_ms)
    sizes = Sizes(bag, recording.image_topic, check) if recording.detections_topic else None
    captures, repeated, damaged = _read_captures(bag, recording, by_label, sizes, check)
    if captures:
        recording.runs_on = bag.runs_on(captures[min(captures)].time, captures[max(captures)].time)
    nearest: dict[int, int] = {}  # each label's frame
    for stamp in sorted(captures):
        label = by_label.find(stamp)
        if label is not None and abs(stamp - label) < abs(nearest.get(label, math.inf) - label):
            nearest[label] = stamp
    _check_repeats(bag, topic, [s for s in repeated if by_label.find(s) is not None], len(nearest))
    recording.left_out["frames that repeat a stamp"] += len(repeated)
    # A recorded detector may simply have found nothing in any of a few labelled frames.
    if labels and captures and not nearest and not (sizes and sizes.has_image(min(captures))):
        raise _never_paired(bag, topic, by_label, min(captures))
    paired = {label: captures.pop(stamp) for label, stamp in nearest.items()}
    orphans = labels.keys() - paired.keys() - {by_label.find(stamp) for stamp in damaged}
    if sizes and not topics.dropped_frames:
        # Many detectors publish nothing when they find nothing.
        nothing = Annotation.empty().boxes
        paired |= {s: RecordedFrame(s, s, sizes.at(s), detections=nothing) for s in orphans}
    else:
        recording.left_out[f"label messages that have no frame on {topic}"] += len(orphans)
    for label, c in sorted(paired.items()):
        in_pixels = labels[label].in_pixels(c.size, f"{bag.path}, frame at {c.stamp}")
        frame = LabelledFrame(c.stamp, c.time, c.size, c.digest, c.detections, labels=in_pixels)
        frame.is_silent = label in orphans
        recording.frames.append(frame)
    recording.others = [captures[stamp] for stamp in sorted(captures)]


def _read_captures(
    bag: Bag, recording: Recording, labels: ByStamp, sizes: Sizes | None, check: VideoCheck
) -> tuple[dict[int, RecordedFrame], list[int], list[int]]:
    """The frames by stamp; the stamps that came again; and those of damaged messages."""
    topic = recording.detections_topic or str(recording.image_topic)
    captures: dict[int, RecordedFrame] = {}
    repeated, damaged = [], []
    for _, time, data in _messages(bag, topic):
        try:
            if sizes:
                message = bag.boxes(topic, data)
                check_received(message.boxes)
                stamp = message.header.stamp
                # Hours of unlabelled boxes would not fit in memory.
                boxes = None if labels.find(stamp) is None else message.boxes
                capture = RecordedFrame(stamp, time, sizes.at(stamp), detections=boxes)
            else:
                header, image = bag.image(topic, data)
                capture = RecordedFrame(header.stamp, time, size_of(image), digest_of(image))
                check.see(image)
        except FrameError as error:
            own_stamp = _stamp_if_readable(data)
            if own_stamp is not None and labels.find(own_stamp) is None:
                recording.damaged_others.append(str(error))
            else:
                recording.count_failure(error)
                damaged += [] if own_stamp is None else [own_stamp]
            continue
        if captures.setdefault(capture.stamp, capture) is not capture:
            repeated.append(capture.stamp)
    return captures, repeated, damaged


def _stamp_if_readable(data: bytes) -> int | None:
    try:
        return cdr.read_header(data).stamp
    except FrameError:
        return None


def _messages(bag: Bag, topic: str) -> Iterator[tuple[str, int, bytes]]:
    return iter(
        progress(bag.messages([topic]), f"Reading {bag.path.name}", bag.topics[topic].count)
    )


def _check_repeats(bag: Bag, topic: str, repeated: list[int], distinct: int) -> None:
    if len(repeated) > max(MAX_REPEATED_SHARE * distinct, distinct > 1):
        stamp = repeated[0]
        cause = (
            f"the header stamp {stamp / 1e9:.9f} is repeated" if stamp else "header stamps are zero"
        )
        raise RecordingError(
            f"{bag.path}: on {topic} {cause} ({len(repeated)} repeats in all), so frames and "
            "labels cannot be paired"
        )


def _never_paired(bag: Bag, topic: str, labels: ByStamp, stamp: int) -> RecordingError:
    gap = abs(labels.nearest(stamp) - stamp) / 1e6
    cause = f"the nearest is {gap:,.3f} ms away; see --stamp-tolerance"
    return RecordingError(
        f"{bag.path}: no label has the header stamp of a frame on {topic}: "
        + (cause if stamp else "the frames' stamps are all zero")
    )
