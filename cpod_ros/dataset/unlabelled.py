"""The boxes of frames without labels. They are not kept, since hours of them would not fit."""

import logging
from collections.abc import Iterator
from contextlib import suppress

from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import boxes_of
from cpod_ros.core.boxes import check_received
from cpod_ros.dataset.detecting.cache import Observation
from cpod_ros.dataset.detecting.detecting import Observed
from cpod_ros.dataset.inputs import Inputs
from cpod_ros.dataset.pairing.recording import RecordedFrame, Recording
from cpod_ros.detector.detector import Detector
from cpod_ros.step.network_pixels import in_image_pixels
from cpod_ros.support.errors import FrameError

log = logging.getLogger(__name__)


def observations_of(
    wanted: dict[Recording, list[RecordedFrame]],
    detector: Detector | None,
    inputs: Inputs,
    purpose: str,
) -> Iterator[Observed]:
    if not detector:
        for recording, frames in wanted.items():
            yield from _as_recorded(recording, frames, inputs.topics.boxes_in)
    elif wanted:
        with inputs.detecting(detector) as detecting:
            yield from detecting.observations(list(wanted.items()), f" {purpose}")
        for failure in detecting.failures.values():
            log.warning("Of the frames without labels, only a part was read: %s", failure)


def _as_recorded(
    recording: Recording, frames: list[RecordedFrame], boxes_in: str
) -> Iterator[Observed]:
    topic, sizes = str(recording.detections_topic), {frame.time: frame.size for frame in frames}
    with open_bag(recording.path) as bag:
        for time, data in bag.read(topic, f"Reading {recording.path.name}"):
            if time in sizes:
                with suppress(FrameError):  # counted when the bag was first read
                    message = boxes_of(bag, topic, data)
                    check_received(message.boxes)
                    boxes = in_image_pixels(message.boxes, boxes_in, sizes[time])
                    yield recording, message.header.stamp, Observation(boxes, None)
