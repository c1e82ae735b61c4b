"""Approaches on the simulated street, steered by the guard's rule from the demo network's boxes.

A car stands in the lane, or a person walks into it and stays. Another car is parked beside it.
"""

import argparse
import logging
import math
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from cpod_ros import (
    Camera,
    Detections,
    Detector,
    Inputs,
    Lens,
    Margins,
    Mount,
    Options,
    RecordedFingerprint,
    Topics,
    calibrate,
)
from cpod_ros.boxes import Floats, iou
from cpod_ros.demo import street
from cpod_ros.demo.run import SCORE_THRESHOLD, write_model
from cpod_ros.ground.bound import bound
from cpod_ros.ground.braking import Corridor
from cpod_ros.ground.guard import Rule
from cpod_ros.ground.rangefinder import View
from cpod_ros.ground.walls import Walls
from cpod_ros.recordings.annotation import Annotation
from cpod_ros.recordings.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.recordings.cdr import BoxMessage, Header

SIZE = street.WIDTH, street.HEIGHT
LENS = Lens(size=SIZE, focal=(street.FOCAL_PX,) * 2, centre=(SIZE[0] / 2, street.HORIZON_PX))
MOUNT = Mount(street.CAMERA_HEIGHT_M)
FRAMES, PERIOD_S, ACCELERATION, SLOPE_DEG = 50, 0.1, 1.5, 0.5
# A decision acts one frame after its image was taken, and stays for one more.
AGE_S = PERIOD_S
# The network finds little within 6 m, so the bumper lies 5 m ahead of the camera.
RULE = Rule(Corridor(2.0, 5.0, 12.0), 3.0, PERIOD_S, 2.0, 0.0, 0.0, 0.5)
Eyes = Callable[[int, Detections], Walls]  # from a frame's number and its boxes


class Approach:
    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.cruise, self._slope = rng.uniform(4, 7), rng.normal(0, SLOPE_DEG)
        self._backdrop, colours = street._backdrop(rng), rng.uniform(30, 220, (4, 3)).tolist()
        car = rng.uniform((1.6, 1.3), (2.1, 2.0))
        if seed % 2:
            size, self._walk = rng.uniform((0.5, 1.4), (0.8, 1.95)), rng.choice([-1, 1]) * 1.2
        else:
            size, self._walk = car, 0.0
        place = rng.uniform(-0.5, 0.5), rng.uniform(19, 23)
        self.target = street.Thing(street.CLASSES[1 - seed % 2], *place, *size, 0, 0, *colours[:2])
        parked = rng.choice([-3.4, 3.4]), rng.uniform(12, 28)
        self._parked = street.Thing("car", *parked, *car, 0, 0, *colours[2:])

    def look(self, frame: int, travelled: float) -> tuple[Floats, Annotation]:
        seconds, image = frame * PERIOD_S, self._backdrop.copy()
        walker = replace(self.target, x=self.target.x + self._walk * max(1.5 - seconds, 0))
        things = [replace(thing, z=thing.z - travelled) for thing in (walker, self._parked)]
        xyxy, classes, ids = street._draw_things(image, things, 0, 0)
        shift = round(street.FOCAL_PX * math.radians(self._slope))
        image = cv2.warpAffine(
            cv2.GaussianBlur(image, (3, 3), 0.7), np.array([[1.0, 0, 0], [0, 1, shift]]), SIZE,
            flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE,
        )  # fmt: skip
        seen = [things[int(id_)] for id_ in ids]
        in_view = [max(t.z, (abs(t.x) - t.width / 2) * 2 * street.FOCAL_PX / SIZE[0]) for t in seen]
        positions = [
            (t.x, MOUNT.height, z, t.width / 2) for t, z in zip(seen, in_view, strict=True)
        ]
        boxes = Detections.named(xyxy + np.array([0, shift, 0, shift]), classes)
        return image, Annotation(boxes, ids, np.reshape(positions, (-1, 4)))

    def gap(self, travelled: float) -> float:
        return self.target.z - travelled - RULE.corridor.bumper_x

    def ideal_limit(self, travelled: float) -> float:
        return min(RULE.speed(min(self.gap(travelled), RULE.corridor.length), AGE_S), self.cruise)

    def drive(self, limit_at: Callable[[int, float], float]) -> tuple[float, float]:
        """The gap that is left, and the share of the ideal speed limit that was given up."""
        travelled, speed, limit, given, ideal = 0.0, self.cruise, self.cruise, 0.0, 0.0
        for frame in range(FRAMES):
            decided = min(limit_at(frame, travelled), self.cruise)
            best = self.ideal_limit(travelled)
            given, ideal = given + min(decided, best), ideal + best
            change = np.clip(limit - speed, -RULE.braking * PERIOD_S, ACCELERATION * PERIOD_S)
            travelled += (speed + change / 2) * PERIOD_S
            speed, limit = speed + change, decided
        return self.gap(travelled), 1 - given / ideal


def record(path: Path, approach: Approach, detector: Detector) -> Path:
    """As a driver would go who knew the true distance."""
    with write_bag(path) as bag:

        def limit_at(frame: int, travelled: float) -> float:
            header = Header(FIRST_STAMP + frame * 10**8, "camera")
            image, labels = approach.look(frame, travelled)
            found = detector(image)
            bag.labels(header, labels)
            bag.boxes("/detections", BoxMessage(header, found, [""] * len(found)))
            return approach.ideal_limit(travelled)

        approach.drive(limit_at)
    return path


def raw_eyes() -> Eyes:
    def walls(_: int, found: Detections) -> Walls:
        flat = bound(found.xyxy, found.xyxy, LENS, MOUNT, np.full(len(found), np.nan), 0, 100)
        return Walls.of(replace(flat, is_open=flat.is_open & False), MOUNT)

    return walls


def eyes_of(margins: Margins, with_ranges: bool) -> Eyes:
    model, tracker = margins.contents.ground, margins.tracker()
    model = model if with_ranges else model.model_copy(update={"ranges": {}})

    def walls(frame: int, found: Detections) -> Walls:
        boxes = margins.apply(tracker((frame + 1) * 10**8, found))
        return Walls.of(View(LENS, MOUNT, margins, model, 0, 100).bounds(boxes), MOUNT)

    return walls


def steer(approach: Approach, detector: Detector, eyes: Eyes) -> tuple[float, float, bool]:
    """Also whether the network lost the target for over 200 ms while there was yet room."""
    is_found = []

    def limit_at(frame: int, travelled: float) -> float:
        image, labels = approach.look(frame, travelled)
        found = detector(image)
        if RULE.standoff < approach.gap(travelled) < RULE.corridor.length:
            is_found.append(
                iou(found.xyxy, labels.boxes.xyxy[labels.ids.index("0")]).max(initial=0) > 0.5
            )
        return RULE.speed(RULE.corridor.clearance(eyes(frame, found)), AGE_S)

    gap, given_up = approach.drive(limit_at)
    return gap, given_up, any(not any(is_found[at : at + 3]) for at in range(len(is_found) - 2))


def main(approaches: int, drives: int = 60) -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        model = write_model(Path(folder, "street.onnx"))
        detector = Detector(model, threads=1, score_threshold=SCORE_THRESHOLD)
        bags = [record(Path(folder, f"{n}"), Approach(10**6 + n), detector) for n in range(drives)]
        same = {
            "detector": RecordedFingerprint(name="street", score_threshold=SCORE_THRESHOLD),
            "inputs": Inputs(Topics(detections="/detections"), drift=False),
            "camera": Camera(MOUNT, LENS),
        }
        plain, timed = (
            calibrate(bags, options=Options(score="multiplicative", **times), **same)
            for times in ({}, {"horizon_ms": 200, "memory_ms": 200})
        )
    contestants = {
        "raw boxes on flat ground": raw_eyes,
        "safety boxes, with a calibrated angle": lambda: eyes_of(plain, with_ranges=False),
        "horizon, memory and calibrated ranges": lambda: eyes_of(timed, with_ranges=True),
    }
    for title, eyes in contestants.items():
        runs = [steer(Approach(seed), detector, eyes()) for seed in range(approaches)]
        for kind, (gap, given_up, lost) in (
            ("cars", np.transpose(runs[::2])),
            ("persons", np.transpose(runs[1::2])),
        ):
            print(
                f"{title}, {len(gap)} {kind}: inside the {RULE.standoff:g} m standoff "
                f"{np.mean(gap < RULE.standoff):.1%}, inside half of it "
                f"{np.mean(gap < RULE.standoff / 2):.1%}, contact {np.mean(gap <= 0):.1%}; "
                f"median gap {np.median(gap):.2f} m; speed given up {given_up.mean():.1%}; "
                f"inside the standoff in {np.sum(gap[lost == 0] < RULE.standoff)} of the "
                f"{np.sum(lost == 0)} without a long dropout",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--approaches", type=int, default=300)
    main(parser.parse_args().approaches)
