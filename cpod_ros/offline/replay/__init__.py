"""Every frame of a bag through the nodes' step, in order and without ROS."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from cpod_ros.arguments import checked
from cpod_ros.conformal.margins import Margins
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.errors import FrameError, RecordingError
from cpod_ros.fingerprint import RecordedFingerprint
from cpod_ros.ground.rangefinder import Rangefinder
from cpod_ros.monitors.health import Health
from cpod_ros.monitors.promise_state import PromiseState
from cpod_ros.offline.lookahead import one_ahead
from cpod_ros.offline.pairing import Topics
from cpod_ros.offline.pairing.sizes import Sizes, camera_beside_boxes
from cpod_ros.recordings import message_types
from cpod_ros.recordings.bags.reader import Bag, open_bag
from cpod_ros.recordings.images import Image
from cpod_ros.recordings.images.video import Arrival
from cpod_ros.step import Answer, Now, Pipeline, StampedFrame, Step
from cpod_ros.step.from_boxes import BoxFrame, BoxPipeline
from cpod_ros.step.from_images import ImageFrame, ImagePipeline, model_for

Received = tuple[StampedFrame, Image | None]
Unread = tuple[int, Callable[[], Received]]  # when it was recorded, and how to read it


@dataclass(frozen=True)
class ReplayedFrame:
    time: int  # when it was recorded, in nanoseconds
    state: PromiseState
    answer: Answer | None = None  # None for a refused frame
    image: Image | None = None
    failure: str = ""  # why it was refused


@checked
def replay(
    bag: Path | str,
    detector: Detector | RecordedFingerprint | None,
    margins: Margins,
    topics: Topics | None = None,
) -> Iterator[ReplayedFrame]:
    """As a node with default parameters would answer, were it to take no time.

    Without a detector, the boxes on `topics.detections` stand in for it.
    There are distances if the margins hold a distance bound, for the camera that they describe.
    """
    topics, detector = topics or Topics(), model_for(detector, margins)
    topics.check_source(detector)
    pipeline: Any = ImagePipeline(detector, margins) if detector else BoxPipeline(margins)
    node, first_failure = RecordedNode(pipeline, Health()), ""
    with open_bag(Path(bag)) as opened:
        source = _Images(opened, topics, detector) if detector else RecordedBoxes(opened, topics)
        for time, read in source.unread("Replaying"):
            if frame := node.receive(time, read):
                first_failure = first_failure or frame.failure
                yield frame
    if not node.health.published:
        raise RecordingError(f"{bag}: no frame on {source.topic} is usable: {first_failure}")


class RecordedNode:
    """The nodes' step, on the clock of a recording."""

    def __init__(self, pipeline: Pipeline[Any, Any], health: Health) -> None:
        ground, self.health, self._now = pipeline.margins.contents.ground, health, Now(0.0, 0)
        rangefinder = Rangefinder(lambda _: ground.mount) if ground else None
        self._step = Step(pipeline, health, lambda: self._now, rangefinder=rangefinder)

    def receive(self, time: int, read: Callable[[], Received]) -> ReplayedFrame | None:
        """None for a frame that the margins' rate skips. `read` may raise FrameError."""
        self._now = now = Now(time / 1e9, time)
        self.health.on_input(now.steady)
        try:
            frame, image = read()
            if not self._step.wants(frame):
                return None
            answer = self._step(frame, now.steady)
        except FrameError as error:
            self._step.refuse(error)
            return ReplayedFrame(time, self.health.state(now.steady), failure=str(error))
        return ReplayedFrame(time, answer.state, answer, image)


class _Images:
    def __init__(self, bag: Bag, topics: Topics, detector: Detector) -> None:
        self._bag, self._buffers = bag, cycle([Letterbox(detector.input) for _ in range(2)])
        self.topic = bag.image_topic(topics.image)

    def unread(self, activity: str) -> Iterator[Unread]:
        for arrival, prepared in one_ahead(self._bag.frames(self.topic, activity), self._read):
            yield arrival.time, prepared.result

    def _read(self, arrival: Arrival[int]) -> Received:
        header, image = arrival.read()
        return ImageFrame.prepare(header, image, next(self._buffers)), image


class RecordedBoxes:
    def __init__(self, bag: Bag, topics: Topics) -> None:
        self._bag, self.topic = bag, bag.named(str(topics.detections), message_types.DETECTIONS)
        self._sizes = Sizes(bag, camera_beside_boxes(bag, topics.image))

    def unread(self, activity: str) -> Iterator[Unread]:
        for time, data in self._bag.read(self.topic, activity):
            yield time, partial(self._read, data)

    def _read(self, data: bytes) -> Received:
        message = self._bag.boxes(self.topic, data)
        return BoxFrame(message.header, self._sizes.at(message.header.stamp), None, message), None
