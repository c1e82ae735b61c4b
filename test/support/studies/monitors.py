"""Both sides of the monitors: is each kind of damage caught at once, and is clean input calm?"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from cpod_ros.bags.writer import FIRST_STAMP
from cpod_ros.core.boxes import Pixels
from cpod_ros.demo.journey import FRAMES, Journey
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.images.encodings import CompressedImage, Image
from cpod_ros.messages.cdr import NANOSECONDS, Header
from cpod_ros.monitors.health import Health
from cpod_ros.step.from_images import ImageFrame, ImagePipeline
from cpod_ros.step.recorded_node import RecordedNode
from support import damage

WATCHED = {"blinded", "frozen", "drift", "compression"}
HEALTHY, DAMAGED = 6, 10  # frames of each trial
Fault = Callable[[Sequence[Pixels], int], Image]  # frame number so many of a clip, damaged


def jpeg(image: Pixels, quality: int = 90) -> Image:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return CompressedImage("jpeg", data.tobytes())


def _each_frame(spoil: damage.Damage) -> Fault:
    return lambda clip, n: jpeg(spoil(clip[n], np.random.default_rng(n)))


def _lower_half_frozen(clip: Sequence[Pixels], n: int) -> Image:
    half = len(clip[n]) // 2
    return jpeg(np.vstack([clip[n][:half], clip[HEALTHY - 1][half:]]))


def _hand_under_a_clock(clip: Sequence[Pixels], n: int) -> Image:
    covered = damage.covered("hand", "whole")(clip[n], np.random.default_rng(n))
    return jpeg(damage.with_clock(covered, n))


# Each with the reason that has to come.
FAULTS: dict[str, tuple[str, Fault]] = {
    **{
        f"{cover}, {part}": ("blinded", _each_frame(damage.covered(cover, part)))
        for cover in damage.COVERS
        for part in damage.PARTS
    },
    "noise in the dark": ("blinded", _each_frame(damage.dark_noise)),
    "a hand, under a clock": ("blinded", _hand_under_a_clock),
    "one frame again": ("frozen", lambda clip, _: jpeg(clip[HEALTHY - 1])),
    "four buffers in turn": ("frozen", lambda clip, n: jpeg(clip[HEALTHY - 4 + (n - HEALTHY) % 4])),
    "one frame, under a clock": ("frozen", lambda clip, n: jpeg(damage.with_clock(clip[0], n))),
    "the lower half frozen": ("frozen", _lower_half_frozen),
    "dusk": ("drift", _each_frame(damage.dusk)),
    "JPEG of quality 10": ("compression", lambda clip, n: jpeg(clip[n], 10)),
}


def causes(pipeline: ImagePipeline, images: Iterable[Image], rate: int) -> Iterator[set[str]]:
    """What a node that starts with these frames says of each."""
    node, letterbox = RecordedNode(pipeline, Health()), Letterbox(pipeline.detector.input)
    for number, image in enumerate(images):
        header = Header(FIRST_STAMP + number * NANOSECONDS // rate, "camera")
        frame = ImageFrame.prepare(header, image, letterbox)
        replayed = node.receive(header.stamp, lambda frame=frame: (frame, None))
        yield {reason.cause for reason in replayed.state.reasons} & WATCHED


def seconds_to_catch(
    pipeline: ImagePipeline, clip: Sequence[Pixels], name: str, rate: int
) -> float:
    """From the last healthy frame. Blinded is the graver reason, so it will do for drift."""
    cause, fault = FAULTS[name]
    images = (jpeg(clip[n]) if n < HEALTHY else fault(clip, n) for n in range(HEALTHY + DAMAGED))
    wanted = {cause, "blinded"} if cause == "drift" else {cause}
    for number, found in enumerate(islice(causes(pipeline, images, rate), HEALTHY, None), 1):
        if found & wanted:
            return number / rate
    return np.inf


def journey_frames(seed: int, frames: int = FRAMES) -> list[Pixels]:
    return [shot.image for shot in Journey(seed).clip(frames)]
