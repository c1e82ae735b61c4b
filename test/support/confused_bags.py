"""Bags whose detector calls every truck a car, and is much less sure of a truck's sides."""

from pathlib import Path

import numpy as np

from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.core.boxes import Detections
from cpod_ros.core.positions import Positions
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages.cdr import BoxMessage, Header
from support.simulation import ground_points, stills


def confused_bag(path, frames, seed, truck_as="car"):
    """Each frame has one object; every fifth is a truck. Returns the bag and the trucks' boxes."""
    is_truck = np.arange(frames) % 5 == 0
    evidence = stills(np.random.default_rng(seed), frames, spread=np.where(is_truck, 0.04, 0.01))
    with write_bag(Path(path)) as bag:
        for index, truth in enumerate(evidence.truths.xyxy[:, None]):
            header = Header(FIRST_STAMP + index * 10**8, "camera")
            name, called = ("truck", truck_as) if is_truck[index] else ("car", "car")
            position = Positions(
                ground_points(truth).table * [1, 1, 0.8 if is_truck[index] else 1, 1]
            )
            bag.labels(header, Annotation(Detections.named(truth, [name]), [""], position))
            found = Detections.named(evidence.detections.xyxy[index], [called], [0.9])
            bag.boxes("/detections", BoxMessage(header, found, [""]))
    return Path(path), evidence.truths.xyxy[is_truck]
