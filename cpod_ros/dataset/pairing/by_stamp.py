"""Pair a bag's frames with their labels, by header stamp."""

import bisect
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from cpod_ros.bags import types
from cpod_ros.bags.bag import ATTRIBUTES_TOPIC, Bag, open_bag
from cpod_ros.bags.decoding import boxes_of, deserialize, frames_of, header_if_readable, header_of
from cpod_ros.bags.topic_choice import choose_image_topic, choose_truth_topic, named_topic
from cpod_ros.core.boxes import check_received
from cpod_ros.dataset.pairing.external_labels import ExternalLabels
from cpod_ros.dataset.pairing.recording import RecordedFrame, Recording
from cpod_ros.dataset.pairing.sizes import Sizes, camera_beside_boxes
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.dataset.pairing.video_check import VideoCheck
from cpod_ros.labels.annotation import IMAGE_NAME, SEQUENCE, SOURCE_KIND, Annotation
from cpod_ros.messages import cdr, message_types
from cpod_ros.messages.video import Arrival
from cpod_ros.step.network_pixels import in_image_pixels
from cpod_ros.support.errors import FrameError, RecordingError

MAX_REPEATED_SHARE = 0.2  # beyond it, stamps are too coarse or two cameras share the topic
OutsideLabels = ExternalLabels | dict[int, Annotation]  # a file, or a teacher's by stamp
# Reading it may raise FrameError.
PendingMessage = tuple[cdr.Header | None, Callable[[], RecordedFrame]]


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

    def nearest_frames(self, frames: Iterable[int]) -> dict[int, int]:
        """Each stamp's frame: the one nearest to it, if no other stamp is nearer to that."""
        nearest: dict[int, int] = {}
        for frame in sorted(frames):
            own = self.find(frame)
            if own is not None and abs(frame - own) < abs(nearest.get(own, math.inf) - own):
                nearest[own] = frame
        return nearest


def read_recording(
    path: Path, topics: Topics, external: OutsideLabels | None, with_labels: bool = True
) -> Recording:
    with open_bag(path) as bag:
        pairing = _Pairing(bag, topics)
        recording = pairing.pair(pairing.labels(external) if with_labels else {})
    if with_labels and (error := recording.why_unusable()):
        raise error
    return recording


class _Pairing:
    """One bag while it is read, and the count of all that cannot be used."""

    def __init__(self, bag: Bag, topics: Topics) -> None:
        self.bag, self.topics = bag, topics
        self.detections = topics.detections and _detections_topic(bag, topics.detections)
        find_camera = camera_beside_boxes if self.detections else choose_image_topic
        self.camera = find_camera(bag, topics.image)
        self.topic = self.detections or str(self.camera)  # its messages are the frames
        self.attributes = read_attributes(bag)
        self.check = _video_check(bag, self.camera, self.attributes)
        self.failures: list[str] = []
        self.damaged_others: list[str] = []
        self.left_out = Counter[str]()

    def labels(self, external: OutsideLabels | None) -> dict[int, Annotation]:
        if isinstance(external, dict):
            labels = dict(external)
        elif external:
            labels = external.for_bag(self.bag, self.camera or self.topic, self.attributes)
        else:
            labels = self._read_truths(
                choose_truth_topic(self.bag, self.topics.truth, self.detections)
            )
        for stamp in labels.keys() & self.attributes.keys():
            joined = self.attributes[stamp] | labels[stamp].attributes
            labels[stamp] = replace(labels[stamp], attributes=joined)
        return labels

    def pair(self, labels: dict[int, Annotation]) -> Recording:
        bag, topic = self.bag, self.topic
        by_label = ByStamp(labels, self.topics.stamp_tolerance_ms)
        sizes = Sizes(bag, self.camera, self.check) if self.detections else None
        frames, repeated, damaged = self._read_frames(by_label, sizes)
        first, last = min(frames, default=0), max(frames, default=0)
        runs_on = bag.runs_on(frames[first].time, frames[last].time) if frames else (0, 0)
        nearest = by_label.nearest_frames(frames)
        _check_repeats(
            bag, topic, [s for s in repeated if by_label.find(s) is not None], len(nearest)
        )
        self.left_out["frames that repeat a stamp"] += len(repeated)
        # A recorded detector may simply have found nothing in any of a few labelled frames.
        if labels and frames and not nearest and not (sizes and sizes.has_image(first)):
            raise _never_paired(bag, topic, by_label, first)
        paired = {label: frames.pop(stamp) for label, stamp in nearest.items()}
        orphans = labels.keys() - paired.keys() - {by_label.find(stamp) for stamp in damaged}
        if sizes and not self.topics.dropped_frames:
            # Many detectors publish nothing when they find nothing.
            nothing = Annotation.empty().boxes
            paired |= {s: RecordedFrame(s, s, sizes.at(s), detections=nothing) for s in orphans}
        else:
            self.left_out[f"label messages that have no frame on {topic}"] += len(orphans)
        labelled = [
            frame.labelled(labels[label], bag.path, is_silent=label in orphans)
            for label, frame in sorted(paired.items())
        ]
        self.left_out["damaged or missing bag files, wholly or in part"] += bag.damaged_files
        return Recording(
            bag.path, self.camera, self.detections, labelled, [frames[s] for s in sorted(frames)],
            self.failures, self.damaged_others, self.left_out, runs_on,
            self.check.footage([frame.labels.boxes for frame in labelled]),
        )  # fmt: skip

    def _read_truths(self, topic: str) -> dict[int, Annotation]:
        bag, repeated = self.bag, []
        if topic == self.detections:
            raise RecordingError(
                f"{bag.path}: {topic} cannot be both the labels and the detections"
            )
        labels: dict[int, Annotation] = {}
        for _, data in bag.read(topic, f"Reading {bag.path.name}"):
            try:
                message = boxes_of(bag, topic, data)
            except FrameError as error:
                self.failures.append(f"on {topic}, {error}")
                continue
            if (stamp := message.header.stamp) in labels:
                repeated.append(stamp)
            else:
                labels[stamp] = Annotation(message.boxes, message.ids, message.positions)
        _check_repeats(bag, topic, repeated, len(labels))
        self.left_out["label messages that repeat a stamp"] += len(repeated)
        return labels

    def _read_frames(
        self, labels: ByStamp, sizes: Sizes | None
    ) -> tuple[dict[int, RecordedFrame], list[int], list[int]]:
        """The frames by stamp; the stamps that came again; and those of damaged messages."""
        frames: dict[int, RecordedFrame] = {}
        repeated, damaged = [], []
        for header, read in self._box_frames(labels, sizes) if sizes else self._image_frames():
            try:
                frame = read()
            except FrameError as error:
                if header and labels.find(header.stamp) is None:
                    self.damaged_others.append(str(error))
                else:
                    self.failures.append(str(error))
                    damaged += [header.stamp] if header else []
                continue
            if frames.setdefault(frame.stamp, frame) is not frame:
                repeated.append(frame.stamp)
        return frames, repeated, damaged

    def _image_frames(self) -> Iterator[PendingMessage]:
        for arrival in frames_of(self.bag, self.topic, f"Reading {self.bag.path.name}"):
            yield arrival.header, partial(self._image_frame, arrival)

    def _image_frame(self, arrival: Arrival[int]) -> RecordedFrame:
        frame = RecordedFrame.of(arrival)
        self.check.see(arrival.read()[1])
        return frame

    def _box_frames(self, labels: ByStamp, sizes: Sizes) -> Iterator[PendingMessage]:
        for time, data in self.bag.read(self.topic, f"Reading {self.bag.path.name}"):
            yield header_if_readable(data), partial(self._box_frame, time, data, labels, sizes)

    def _box_frame(self, time: int, data: bytes, labels: ByStamp, sizes: Sizes) -> RecordedFrame:
        message = boxes_of(self.bag, self.topic, data)
        check_received(message.boxes)
        stamp = message.header.stamp
        found = in_image_pixels(message.boxes, self.topics.boxes_in, sizes.at(stamp))
        # Hours of unlabelled boxes would not fit in memory.
        boxes = None if labels.find(stamp) is None else found
        return RecordedFrame(stamp, time, sizes.at(stamp), detections=boxes)


def read_attributes(bag: Bag) -> dict[int, dict[str, str]]:
    attributes = {}
    if ATTRIBUTES_TOPIC in bag.topics_of([types.ATTRIBUTES]):
        for _, data in bag.read(ATTRIBUTES_TOPIC):
            try:
                message = deserialize(bag, ATTRIBUTES_TOPIC, data)
            except FrameError as error:
                raise RecordingError(f"{bag.path}: {error}") from error
            pairs = {pair.key: pair.value for status in message.status for pair in status.values}
            attributes[header_of(message).stamp] = pairs
    return attributes


def _detections_topic(bag: Bag, name: str) -> str:
    """A detector that found nothing in a whole bag may have left its topic without a message."""
    own = (t for t in bag.topics.values() if t.name.lstrip("/") == name.lstrip("/"))
    kinds = message_types.DETECTIONS
    return next((t.name for t in own if t.type in kinds), "") or named_topic(bag, name, kinds)


def _video_check(bag: Bag, camera: str | None, attributes: dict[int, dict[str, str]]) -> VideoCheck:
    is_imported = any(IMAGE_NAME in values for values in attributes.values())
    is_sequence = any(values.get(SOURCE_KIND) == SEQUENCE for values in attributes.values())
    images = bag.topics[camera].count if camera else 0
    return VideoCheck(images, is_imported, is_imported and not is_sequence)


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
