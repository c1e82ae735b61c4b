"""Run the detector over chosen frames of a bag, decoding one frame ahead of it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from cpod_ros.bags.bag import Bag, open_bag
from cpod_ros.bags.decoding import frames_of, is_video
from cpod_ros.dataset.detecting.cache import Observation
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.images.encodings import Image
from cpod_ros.messages.cdr import Header
from cpod_ros.step.from_images import ImageFrame
from cpod_ros.support.errors import FrameError
from cpod_ros.support.lookahead import one_ahead

FIRST_LEAD_NS = 10**9
Attempt = tuple[int, Observation | str]  # a frame's stamp, and what was seen or why nothing was


@dataclass(frozen=True)
class FramesToRead:
    """Some frames of one bag."""

    path: Path
    topic: str
    times: dict[int, int]  # time of recording by header stamp


def images_of(part: FramesToRead, slack_ns: int = 0) -> Iterator[tuple[int, Image]]:
    waiting = dict(part.times)  # a stamp may come twice, and only one frame is meant
    with open_bag(part.path) as bag:
        for lead_ns in _leads(bag, part.topic, min(waiting.values())):
            start = max(min(waiting.values()) - slack_ns - lead_ns, 0)
            stop = max(waiting.values()) + slack_ns + 1
            for arrival in frames_of(bag, part.topic, start=start, stop=stop):
                with suppress(FrameError):
                    header, image = arrival.read()
                    time = waiting.get(header.stamp)
                    if time is not None and abs(arrival.time - time) <= slack_ns:
                        del waiting[header.stamp]
                        yield header.stamp, image
            if not waiting:
                return


def _leads(bag: Bag, topic: str, time: int) -> Iterator[int]:
    """How much earlier to begin: a video needs the key frame before, wherever that is."""
    if not is_video(bag, topic):
        yield 0
        return
    lead = FIRST_LEAD_NS
    yield lead
    while next(bag.messages([topic], stop=time - lead), None):
        lead *= 4
        yield lead


def observe(part: FramesToRead, detector: Detector) -> Iterator[Attempt]:
    buffers = cycle([Letterbox(detector.input) for _ in range(2)])

    def prepare(item: tuple[int, Image]) -> ImageFrame:
        return ImageFrame.prepare(Header(item[0], ""), item[1], next(buffers))

    for (stamp, _), prepared in one_ahead(images_of(part), prepare):
        try:
            yield stamp, observation_of(prepared.result(), detector)
        except FrameError as error:
            yield stamp, str(error)


def observation_of(frame: ImageFrame, detector: Detector) -> Observation:
    return Observation(detector.detect(frame.letterbox), frame.appearance)
