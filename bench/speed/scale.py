"""Time and memory of `cpod calibrate` as the data grow, and the time of `Margins.apply`."""

import argparse
import os
import subprocess
import sys
import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np

from bench.helpers import common
from cpod_ros.bags.bag import DETECTIONS_TOPIC
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.core.boxes import Detections
from cpod_ros.detector.detector import Detector
from cpod_ros.labels.annotation import Annotation
from cpod_ros.margins.margins import Margins
from cpod_ros.messages.cdr import BoxMessage, Header
from cpod_ros.ros.availability import child_environment

BOXES_PER_FRAME = 20


def boxes_bag(count: int) -> Path:
    path, rng = common.WORK / f"boxes-{count}", np.random.default_rng(0)
    if not path.exists():
        names, ids = ["car"] * BOXES_PER_FRAME, [""] * BOXES_PER_FRAME
        with write_bag(path) as bag:
            for frame in range(count // BOXES_PER_FRAME):
                header = Header(FIRST_STAMP + frame * 10**8, "camera")
                corner, size = (
                    rng.uniform(*span, (BOXES_PER_FRAME, 2)) for span in ((0, 1000), (30, 150))
                )
                truth = np.hstack([corner, corner + size])
                found = truth + rng.normal(0, 0.03, truth.shape) * np.tile(size, 2)
                bag.labels(header, Annotation(Detections.named(truth, names), ids))
                bag.boxes(DETECTIONS_TOPIC, BoxMessage(header, Detections.named(found, names), ids))
    return path


def measure(title: str, *arguments: Any) -> None:
    output = common.WORK / "scale.yaml"
    command = [
        sys.executable,
        "-m",
        "cpod_ros.cli.main",
        "calibrate",
        *map(str, arguments),
        "-o",
        output,
    ]
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=child_environment(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    seconds, margins = time.perf_counter() - start, Margins.load(output)
    matched = sum(entry.matched for entry in margins.contents.classes.values())
    print(
        f"{title}: {matched:,} matched boxes, {seconds:.1f} s, {usage.ru_maxrss / 1024:.0f} MB",
        flush=True,
    )


def boxes() -> None:
    for count in (100_000, 1_000_000):
        measure("Recorded boxes", boxes_bag(count), "--detections-topic", DETECTIONS_TOPIC)


def apply() -> None:
    detector = Detector(common.model(), score_threshold=0.01).variant(classes=["person", "car"])
    found = max(map(detector, common.frames((1280, 720), 5)), key=len)[:BOXES_PER_FRAME]
    found.score[:] = 0.9
    margins = common.timing_margins(detector, (1280, 720))
    seconds = np.median(timeit.repeat(lambda: margins.apply(found), number=200, repeat=15)) / 200
    print(f"Margins.apply, adaptive, {len(margins.apply(found))} boxes: {seconds * 1e3:.3f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (boxes, apply)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for part in parser.parse_args().parts:
        parts[part]()
