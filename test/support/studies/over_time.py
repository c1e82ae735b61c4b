"""The promises over time, against their true coverage on fresh simulated drives."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cpod_ros import Inputs, Margins, Options, RecordedFingerprint, Topics
from cpod_ros.core.boxes import contains
from support.traffic import PERIOD_NS, Traffic, traffic, write_traffic

DETECTOR = RecordedFingerprint(name="/detections", score_threshold=0.5)
INPUTS = Inputs(Topics(detections="/detections"), frames="video", drift=False)
AVERAGE = Options(confidence=None)  # a confidence would hide an error in the method
CASES = {
    "horizon": replace(AVERAGE, horizon_ms=200),
    "memory": replace(AVERAGE, memory_ms=200),
    "both": replace(AVERAGE, horizon_ms=100, memory_ms=200),
    "encounter": replace(AVERAGE, level="encounter"),
    "encounter, horizon": replace(AVERAGE, level="encounter", horizon_ms=100),
}


def share_held(margins: Margins, drive: Traffic, promised: Options) -> float:
    """Of one drive. An object is known by its lane."""
    ahead, behind = (
        round(ms * 1e6 / PERIOD_NS) for ms in (promised.horizon_ms, promised.memory_ms)
    )
    tracker, held = margins.tracker(), np.full(drive.is_found.shape, np.nan)
    for frame in range(len(drive.truth) - ahead):
        boxes = margins.apply(tracker((frame + 1) * PERIOD_NS, drive.boxes(frame))).xyxy
        if frame or not margins.contents.tracking:  # in a first frame the promise is withdrawn
            for own in np.flatnonzero(
                drive.is_found[max(frame - behind, 0) : frame + 1].any(axis=0)
            ):
                path = drive.truth[frame : frame + ahead + 1, own]
                held[frame, own] = contains(boxes[:, None], path).all(axis=1).any()
    of_object = np.nanmin if promised.level == "encounter" else np.nanmean
    return float(of_object(held[:, ~np.isnan(held).all(axis=0)], axis=0).mean())


def true_coverage(margins: Margins, promised: Options, drives: int, seed: int = 0) -> float:
    rng = np.random.default_rng([1, seed])
    return float(np.mean([share_held(margins, traffic(rng), promised) for _ in range(drives)]))


def calibration_bags(folder: Path, drives: int, seed: int = 0) -> list[Path]:
    rng = np.random.default_rng([0, seed])
    return [write_traffic(folder / f"{seed}-{number}", traffic(rng)) for number in range(drives)]
