"""Simulated cars on a road, with 3D labels: some ahead, and some that pass the image's corner."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from cpod_ros import Camera, Detections, Lens, Mount
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.core.boxes import Floats, side_lengths
from cpod_ros.core.positions import Positions
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages.cdr import BoxMessage, Header

LENS = Lens(size=(1200, 400), focal=(700, 700), centre=(600, 180))
CAMERA = Camera(Mount(1.6), LENS)
HALF_WIDTH, LENGTH, FRAMES = 0.9, 4.0, 6


@dataclass(frozen=True)
class Road:
    """Arrays by frame, then by car."""

    truth: Floats
    detected: Floats
    positions: Floats


def road(rng: np.random.Generator) -> Road:
    """A car on each side and one ahead. Each drive has its own slope and speed."""
    x = np.array([-1, 0, 1]) * rng.uniform(2.4, 3.4) + rng.normal(0, 0.2, 3)
    start = np.array([rng.uniform(4, 7), rng.uniform(9, 60), rng.uniform(6, 14)])
    z = start - rng.uniform(0.2, 0.6) * np.arange(FRAMES)[:, None]
    height, slope = rng.normal(1.5, 0.08, 3), rng.normal(0, 0.005)
    corners = np.array(
        [
            [(x + aside) / (z + behind), (1.6 - up * height) / (z + behind) + slope]
            for aside, behind, up in product((-HALF_WIDTH, HALF_WIDTH), (0, LENGTH), (0, 1))
        ]
    )
    pixels = np.moveaxis(corners, 1, -1) * 700 + LENS.centre
    truth = np.concatenate([pixels.min(axis=0), pixels.max(axis=0)], axis=-1).clip(0, LENS.size * 2)
    detected = truth + rng.normal(0, 0.01, truth.shape) * side_lengths(truth)
    in_view = np.maximum(z, (abs(x) - HALF_WIDTH) * 700 / 600)
    return Road(truth, detected, np.stack(np.broadcast_arrays(x, 1.6, in_view, HALF_WIDTH), -1))


def write_road(path: Path, drive: Road) -> Path:
    with write_bag(path) as bag:
        for frame in range(FRAMES):
            header, cars = Header(FIRST_STAMP + frame * 10**8, "camera"), ["car"] * 3
            bag.boxes(
                "/detections",
                BoxMessage(header, Detections.named(drive.detected[frame], cars), [""] * 3),
            )
            labels = Detections.named(drive.truth[frame], cars)
            bag.labels(
                header,
                Annotation(labels, ["left", "ahead", "right"], Positions(drive.positions[frame])),
            )
    return path
