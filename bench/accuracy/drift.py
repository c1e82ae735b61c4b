"""Drift alarms: false ones on simulated drives, true ones on night, blur and a covered lens."""

import json
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from bench.helpers import common
from cpod_ros.core.appearance import Appearance
from cpod_ros.core.picture import Picture
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.margins.drift_model import DriftModel
from cpod_ros.monitors.drift import DriftMonitor, box_features
from support.studies.drift import BLUR_SIGMA, RATE, SCENE_SECONDS, Streets, false_alarms_an_hour

CALIBRATIONS, FRESH_HOURS = 200, 10
STREAMS, STREAM_SECONDS = 5, 60  # for each calibration


def first_alarm(model: DriftModel, rows: Any) -> int | None:
    monitor = DriftMonitor(model)
    return next((n for n, row in enumerate(rows) if monitor.update(row) or monitor.alarm), None)


def real_features() -> dict[str, Any]:
    """Of BDD100K's test images: by day, by night, and by day but spoiled."""
    source = common.DATA / "data" / "bdd100k" / "test"
    entries = json.loads((source / "labels.json").read_text())
    detector = Detector(common.model()).variant(classes=["person", "car"])
    rng, letterbox = np.random.default_rng(0), Letterbox(detector.input)

    def features(time: str, spoil: Callable[[Any], Any] = lambda image: image) -> Any:
        rows = []
        for entry in (e for e in entries if e["attributes"]["timeofday"] == time):
            image = spoil(cv2.imread(str(source / "images" / entry["name"])))
            found = detector.detect(letterbox.fill(Picture.from_bgr(image)))
            boxes = box_features(found, 0.5)
            rows.append([*boxes, *Appearance.of(letterbox.window).whole])
        return np.array(rows)

    return {
        "clean daytime": features("daytime"),
        "night": features("night"),
        f"blur, σ = {BLUR_SIGMA} px": features(
            "daytime", lambda image: cv2.GaussianBlur(image, (0, 0), BLUR_SIGMA)
        ),
        "covered lens": features(
            "daytime", lambda image: rng.integers(8, 16, image.shape, np.uint8) + image // 32
        ),
    }


def true_alarms() -> None:
    """Ten simulated hours with the spread of the real daytime images; then streams of real ones."""
    rng, real = np.random.default_rng(0), real_features()
    day = np.ma.masked_invalid(real["clean daytime"])
    streets = Streets(day.mean(axis=0).data, np.ma.cov(day, rowvar=False).data)
    models = [streets.monitor(rng, 20, 1800) for _ in range(40)]
    for case, rows in real.items():
        frames = []
        for model in models * STREAMS:
            scenes = rows[rng.integers(len(rows), size=STREAM_SECONDS // SCENE_SECONDS)]
            frames.append(first_alarm(model, scenes.repeat(SCENE_SECONDS * RATE, axis=0)))
        seconds = [(frame + 1) / RATE for frame in frames if frame is not None]
        after = f", after a median {np.median(seconds):.0f} s" if seconds else ""
        print(f"{case}: flagged in {len(seconds)} of {len(frames)} minutes{after}", flush=True)


def main() -> None:
    true_alarms()
    for drives, minutes in ((10, 60), (60, 10), (600, 1), (120, 10)):
        share = false_alarms_an_hour(drives, minutes, CALIBRATIONS, FRESH_HOURS)
        print(f"{drives} drives of {minutes} min: false alarms in {share:.1%} of hours", flush=True)


if __name__ == "__main__":
    main()
