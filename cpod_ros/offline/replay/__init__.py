"""Every frame of a bag through the nodes' step, in order and without ROS."""

from collections.abc import Iterator
from dataclasses import dataclass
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
from cpod_ros.offline.pairing import Topics
from cpod_ros.offline.pairing.sizes import Sizes, camera_beside_boxes
from cpod_ros.recordings.bags import types
from cpod_ros.recordings.bags.reader import Bag, open_bag
from cpod_ros.recordings.images import Image
from cpod_ros.step import Answer, Now, StampedFrame, Step
from cpod_ros.step.from_boxes import BoxFrame, BoxPipeline
from cpod_ros.step.from_images import ImageFrame, ImagePipeline, model_for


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
    topics, ground = topics or Topics(), margins.contents.ground
    detector = model_for(detector, margins)
    topics.check_source(detector)
    pipeline: Any = ImagePipeline(detector, margins) if detector else BoxPipeline(margins)
    rangefinder = Rangefinder(lambda _: ground.mount) if ground else None
    now, first_failure = Now(0.0, 0), ""
    step: Step[Any] = Step(pipeline, Health(), lambda: now, rangefinder=rangefinder)
    with open_bag(Path(bag)) as opened:
        source = _Images(opened, topics, detector) if detector else _Boxes(opened, topics)
        for time, data in opened.read(source.topic, "Replaying"):
            now = Now(time / 1e9, time)
            step.health.on_input(now.steady)
            try:
                frame, image = source.read(data)
                if not step.wants(frame):
                    continue
                answer = step(frame, now.steady)
            except FrameError as error:
                step.refuse(error)
                first_failure = first_failure or str(error)
                yield ReplayedFrame(time, step.health.state(now.steady), failure=str(error))
            else:
                yield ReplayedFrame(time, answer.state, answer, image)
    if not step.health.published:
        raise RecordingError(f"{bag}: no frame on {source.topic} is usable: {first_failure}")


class _Images:
    def __init__(self, bag: Bag, topics: Topics, detector: Detector) -> None:
        self._bag, self._letterbox = bag, Letterbox(detector.input)
        self.topic = bag.image_topic(topics.image)

    def read(self, data: bytes) -> tuple[StampedFrame, Image | None]:
        header, image = self._bag.image(self.topic, data)
        return ImageFrame.prepare(header, image, self._letterbox), image


class _Boxes:
    def __init__(self, bag: Bag, topics: Topics) -> None:
        self._bag, self.topic = bag, bag.named(str(topics.detections), [types.BOXES])
        self._sizes = Sizes(bag, camera_beside_boxes(bag, topics.image))

    def read(self, data: bytes) -> tuple[StampedFrame, Image | None]:
        message = self._bag.boxes(self.topic, data)
        return BoxFrame(message.header, self._sizes.at(message.header.stamp), (), message), None
