"""Simulated drives in which objects move, and a detector that jitters and drops them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.core.boxes import OUTWARD, Detections, Floats
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages.cdr import BoxMessage, Header

PERIOD_NS = 10**8
LANE_PX = 400  # objects never meet


@dataclass(frozen=True)
class Traffic:
    """Arrays by frame, then by object."""

    truth: Floats
    detected: Floats
    is_found: Floats

    def boxes(self, frame: int) -> Detections:
        xyxy = self.detected[frame, self.is_found[frame]]
        return Detections.named(xyxy, ["car"] * len(xyxy), [0.9] * len(xyxy))


def traffic(rng: np.random.Generator, frames: int = 12, objects: int = 2) -> Traffic:
    """Each drive has a pace of its own, and each object an error that stays with it."""
    pace, size = rng.uniform(2, 10), rng.uniform(60, 120, (objects, 2))
    speed = rng.normal(0, pace, (objects, 2)) + rng.normal(
        0, pace / 4, (frames, objects, 2)
    ).cumsum(0)
    corner = [[1000, 200 + LANE_PX * each] for each in range(objects)] + (speed * [1, 0.2]).cumsum(
        0
    )
    truth = np.concatenate([corner, corner + size], axis=2)
    error = rng.normal(0.01, 0.015, (objects, 4)) + rng.normal(0, 0.015, truth.shape)
    return Traffic(
        truth, truth - error * np.tile(size, 2) * OUTWARD, rng.random(truth.shape[:2]) > 0.15
    )


def write_traffic(
    path: Path,
    drive: Traffic,
    labelled: range | None = None,
    ids: str = "{object}",
    jitter_ns: int = 0,
) -> Path:
    objects = drive.truth.shape[1]
    shifts = np.random.default_rng(0).integers(-jitter_ns, jitter_ns + 1, len(drive.truth)).tolist()
    with write_bag(path) as bag:
        for frame, truth in enumerate(drive.truth):
            header, found = (
                Header(FIRST_STAMP + frame * PERIOD_NS + shifts[frame], "camera"),
                drive.boxes(frame),
            )
            bag.boxes("/detections", BoxMessage(header, found, [""] * len(found)))
            if labelled is None or frame in labelled:
                names = [ids.format(object=each, frame=frame) for each in range(objects)]
                bag.labels(header, Annotation(Detections.named(truth, ["car"] * objects), names))
    return path
