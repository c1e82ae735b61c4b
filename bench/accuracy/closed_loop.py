"""Approaches on the simulated street, steered by the guard's rule from the demo network's boxes.

A car stands in the lane, or a person walks into it. Calibration is the demo's.
"""

import argparse
import logging
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cpod_ros import Camera, Detections, Detector, Inputs, Margins, Options, calibrate
from cpod_ros.demo.journey import LEAVES_S, Journey
from cpod_ros.demo.recording import record_journey, write_model
from cpod_ros.demo.run import OPTIONS
from cpod_ros.demo.vehicle import LATENCY_S, LENS, MOUNT, PERIOD_S, RULE
from cpod_ros.ground.view import View
from cpod_ros.ground.walls import Walls
from cpod_ros.images import media
from cpod_ros.images.encodings import decode

FIRST_SEED = 600_000
Eyes = Callable[[int, Detections], Walls]  # from a frame's number and its boxes


def raw_eyes() -> Eyes:
    def walls(_: int, found: Detections) -> Walls:
        flat = View(LENS, MOUNT, 0, 100).bounds(found.xyxy, found.xyxy)
        return Walls.of(replace(flat, is_open=flat.is_open & False), MOUNT)

    return walls


def eyes_of(margins: Margins, with_ranges: bool) -> Eyes:
    model, tracker = margins.contents.ground, margins.tracker()
    model = model if with_ranges else model.model_copy(update={"ranges": {}})

    def walls(frame: int, found: Detections) -> Walls:
        boxes = margins.apply(tracker((frame + 1) * 10**8, found))
        return Walls.of(model.apply(boxes, margins, View(LENS, MOUNT, 0, 100)), MOUNT)

    return walls


def steer(journey: Journey, detector: Detector, eyes: Eyes) -> tuple[float, float]:
    """The least gap, and the share of the ideal speed limit that was given up."""
    vehicle, limit, gaps, given, ideal = journey.vehicle(), journey.cruise, [], 0.0, 0.0
    for frame in range(round(LEAVES_S / PERIOD_S)):
        place = frame * PERIOD_S, vehicle.travelled
        gaps.append(journey.gap(*place))
        found = detector(decode(media.compress(journey.look(*place).image)).pixels)
        decided = RULE.speed(RULE.corridor.clearance(eyes(frame, found)), LATENCY_S)
        best = min(journey.ideal_limit(*place), journey.cruise)
        given, ideal = given + min(decided, best), ideal + best
        vehicle.go_on(limit)
        limit = decided
    return min(gaps), 1 - given / ideal


def main(approaches: int, drives: int = 100) -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        detector = Detector(write_model(Path(folder, "street.onnx")), threads=1)
        bags = [record_journey(Path(folder, f"drive_{seed:03d}"), seed) for seed in range(drives)]
        plain, timed = (
            calibrate(bags, detector, (), options, Inputs(drift=False), camera=Camera(MOUNT))
            for options in (Options(confidence=OPTIONS.confidence), OPTIONS)
        )
    contestants = {
        "raw boxes on flat ground": raw_eyes,
        "safety boxes, with a calibrated angle": lambda: eyes_of(plain, with_ranges=False),
        "horizon, memory and calibrated ranges": lambda: eyes_of(timed, with_ranges=True),
    }
    for title, eyes in contestants.items():
        for blocker, first in (("car", FIRST_SEED), ("person", FIRST_SEED + approaches)):
            seeds = range(first, first + approaches)
            runs = [steer(Journey(seed, blocker), detector, eyes()) for seed in seeds]
            gap, given_up = np.transpose(runs)
            print(
                f"{title}, {len(gap)} {blocker}s: inside the {RULE.standoff:g} m standoff "
                f"{np.mean(gap < RULE.standoff):.1%}, contact {np.mean(gap <= 0):.1%}; gap "
                f"{np.median(gap):.2f} m at the median and {gap.min():.2f} m at least; "
                f"speed given up {given_up.mean():.1%}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--approaches", type=int, default=50, help="of each kind")
    main(parser.parse_args().approaches)
