"""Both sides of the monitors: is each kind of damage caught at once, and is clean input calm?"""

import argparse
import logging
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from bench.helpers import common
from cpod_ros import Detector, Inputs, Margins, Options, calibrate, replay
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.core.appearance import Appearance
from cpod_ros.core.boxes import Pixels
from cpod_ros.demo.recording import record_journey, write_model
from cpod_ros.messages.cdr import NANOSECONDS, Header
from cpod_ros.monitors.blinded import BLANK_FRAMES, BlindnessMonitor
from cpod_ros.step.from_images import ImagePipeline
from support import damage
from support.studies.monitors import (
    DAMAGED,
    FAULTS,
    HEALTHY,
    causes,
    journey_frames,
    jpeg,
    seconds_to_catch,
)

ADL_RATE, ADL_START, ADL_LABELS = 30, 150, common.DATA / "data/mot15/ADL-Rundle-6/gt/gt.txt"


def print_catches(pipeline: ImagePipeline, clips: list[Sequence[Pixels]], rate: int) -> None:
    for name in FAULTS:
        seconds = np.array([seconds_to_catch(pipeline, clip, name, rate) for clip in clips])
        slowest = seconds[seconds <= 0.5].max(initial=0)
        print(
            f"  {name}: {np.sum(seconds <= 0.5)} of {len(clips)}, within {slowest:.2f} s",
            flush=True,
        )


def print_calm(what: str, frames: Iterable[set[str]]) -> None:
    counts = Counter(cause for found in frames for cause in ("frames", *found))
    print(f"{what}: {dict(counts)}", flush=True)


def street(folder: Path, drives: int, minutes: int) -> None:
    detector = Detector(write_model(folder / "street.onnx"))
    bags = [record_journey(folder / f"drive_{seed}", seed) for seed in range(drives)]
    pipeline = ImagePipeline(detector, calibrate(bags, detector, inputs=Inputs(cache=False)))
    journeys = (map(jpeg, journey_frames(seed)) for seed in range(5000, 5000 + 3 * minutes))
    calm = (found for images in journeys for found in causes(pipeline, images, 10))
    print_calm(f"The demo's street, {minutes} minutes, after {drives} drives of 1.2 s", calm)
    print_catches(
        pipeline, [journey_frames(seed, HEALTHY + DAMAGED) for seed in range(9000, 9020)], 10
    )


def blinded_if_held(part: str, margins: Margins) -> Iterator[set[str]]:
    """In a replay each image is gone after one frame, which is too short for a small window."""
    for file in (common.DATA / "data" / "bdd100k" / part / "images").iterdir():
        monitor = BlindnessMonitor(margins.contents.picture)
        appearance = Appearance.of(cv2.imread(str(file)))
        faults = [monitor.fault(appearance) for _ in range(BLANK_FRAMES)]
        yield {"blinded"} if faults[-1] else set()


def bdd100k() -> None:
    detector, rng = Detector(common.int8_model()), np.random.default_rng(0)
    margins = calibrate(common.bdd("calibration"), detector)
    without = Margins(margins.contents.model_copy(update={"picture": None}))
    for title, own in (
        ("BDD100K", margins),
        ("BDD100K, with margins of an earlier format", without),
    ):
        for part in ("calibration", "test"):
            frames = replay(common.bdd(part), detector, own)
            print_calm(f"{title}, {part}", ({r.cause for r in f.state.reasons} for f in frames))
            print_calm("  each held for a while", blinded_if_held(part, own))
    stills = common.frames((1280, 720), 20)
    clips = [[damage.noisy(still, rng) for _ in range(HEALTHY + DAMAGED)] for still in stills]
    print_catches(ImagePipeline(detector, margins), clips, 10)


def adl(folder: Path) -> None:
    with write_bag(folder / "start") as bag:
        for number, image in enumerate(islice(common.street_video(), ADL_START)):
            bag.image(Header(FIRST_STAMP + number * NANOSECONDS // ADL_RATE, "camera"), jpeg(image))
    rows = [
        row for row in ADL_LABELS.read_text().splitlines() if int(row.split(",")[0]) <= ADL_START
    ]
    (folder / "gt.txt").write_text("\n".join(rows))
    detector, inputs = Detector(common.int8_model()), Inputs(labels=folder / "gt.txt")
    margins = calibrate(folder / "start", detector, "person", Options(), inputs)
    pipeline, rest = (
        ImagePipeline(detector, margins),
        islice(common.street_video(), ADL_START, None),
    )
    print_calm("ADL-Rundle-6 after its first 5 s", causes(pipeline, map(jpeg, rest), ADL_RATE))
    starts = (200, 300, 400)
    clips = [list(islice(common.street_video(), n, n + HEALTHY + DAMAGED)) for n in starts]
    print_catches(pipeline, clips, ADL_RATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["street", "bdd100k", "adl"])
    parser.add_argument("--drives", type=int, default=100, help="as the demo has")
    parser.add_argument("--minutes", type=int, default=60)
    flags = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        if "street" in flags.data:
            street(Path(folder), flags.drives, flags.minutes)
        if "bdd100k" in flags.data:
            bdd100k()
        if "adl" in flags.data:
            adl(Path(folder))


if __name__ == "__main__":
    main()
