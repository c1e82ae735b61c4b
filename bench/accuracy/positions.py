"""Positions from KITTI's lidar; and bounds on the demo's street from each source of positions."""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.helpers import common
from cpod_ros import Camera, Detector, Inputs, Options, Topics, calibrate, evaluate, replay
from cpod_ros.demo.recording import record_journey, write_model
from cpod_ros.demo.sensors import DEPTH_TOPIC, SCAN_TOPIC
from support.studies import positions

SOURCES = {"3D labels": None, "scan": SCAN_TOPIC, "depth": DEPTH_TOPIC, "flat ground": "none"}
TEST_SEEDS = range(5000, 5200)


def on_kitti(folder: Path) -> None:
    bags = positions.kitti_bags(common.DATA / "data", folder)
    for part in ("stills", "drive", ""):
        own = {bag: rows for bag, rows in bags.items() if bag.name.startswith(part)}
        print(f"KITTI, {part or 'all'}:", positions.figures(*positions.ratios(own)))


def on_the_street(folder: Path, drives: int) -> None:
    detector = Detector(write_model(folder / "street.onnx"))
    in_3d, in_2d = (
        [record_journey(folder / f"{kind}_{seed}", seed, in_3d=kind) for seed in range(drives)]
        for kind in (True, False)
    )
    tests = [record_journey(folder / f"test_{seed}", seed) for seed in TEST_SEEDS]
    for horizon_ms in (0, 200):
        print(f"The street, {drives} drives, horizon {horizon_ms} ms, against the true positions")
        reference = None
        for source, topic in SOURCES.items():
            inputs = Inputs(Topics(ranges=topic), drift=False)
            margins = calibrate(
                in_2d if topic else in_3d, detector, (), Options(horizon_ms=horizon_ms), inputs,
                camera=Camera(),
            )  # fmt: skip
            bounds = _bounds(tests[:60], detector, margins)
            reference = bounds if reference is None else reference
            ratios = (
                f"{np.median((bounds / reference)[reference < within]):.3f} within {within} m"
                for within in (10, 20, 100)
            )
            print(f"  {source}: median bound / that from 3D labels:", ", ".join(ratios))
            for name, own in evaluate(tests, detector, margins).figures.classes.items():
                found = own.distance
                parts = {"all": found, "side": found.to_the_side}
                parts |= {title: found.by_group.get(title) for title in found.promised_groups}
                listed = (
                    f"{title} {part.held_by_unit:.3f} at {part.median_ratio:.3f} ({part.samples})"
                    for title, part in (parts | found.with_depth).items()
                    if part
                )
                print(f"    {name}, {found.evidence}:", "; ".join(listed), flush=True)


def _bounds(bags: list[Path], detector: Detector, margins: object) -> np.ndarray:
    """Of every box, by the camera alone."""
    frames = (f for bag in bags for f in replay(bag, detector, margins, Topics(ranges="none")))
    return np.concatenate([frame.answer.distances.distance for frame in frames])


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        on_kitti(Path(scratch))
        on_the_street(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100)
