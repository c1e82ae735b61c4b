"""Drift alarms: on simulated recordings, and on BDD100K by day, by night, blurred and covered."""

import json
from collections.abc import Callable
from typing import Any

import common
import cv2
import numpy as np

from cpod_ros.boxes import Detections
from cpod_ros.conformal.drift import DriftModel, DriftMonitor, fit_drift
from cpod_ros.detector.appearance import appearance
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.offline.calibrate import calibrate
from cpod_ros.offline.importing import ImportOptions
from cpod_ros.picture import Picture
from cpod_ros.ros.live_coverage import LiveCoverage

STREAMS, STREAM_FRAMES, BLUR_SIGMA = 200, 100, 3


def simulated_recording(rng: np.random.Generator, frames: int = 100) -> Any:
    """Six features: a level for the recording, and a slow wander around it."""
    wander = np.zeros((frames, 6))
    for frame, step in enumerate(rng.normal(size=(frames, 6))):
        wander[frame] = 0.9 * wander[frame - 1] + 0.44 * step if frame else step
    return rng.normal(0, 0.7, 6) + wander


def raises_alarm(model: DriftModel, rows: Any) -> bool:
    monitor = DriftMonitor(model)
    return any(monitor.update(row) or monitor.alarm for row in rows)


def false_alarm_rate(calibrations: int, units: int, fresh: int) -> float:
    rng, alarms = np.random.default_rng(0), []
    for _ in range(calibrations):
        model = fit_drift([simulated_recording(rng) for _ in range(units)], 0.5, "recording", 10)
        alarms += [raises_alarm(model, simulated_recording(rng)) for _ in range(fresh)]
    return float(np.mean(alarms))


def main() -> None:
    print(f"Simulated: false alarms in {false_alarm_rate(200, 40, 5):.1%} of 1,000 recordings")
    source = common.DATA / "data" / "bdd100k" / "test"
    entries = json.loads((source / "labels.json").read_text())
    day, night = (
        [e for e in entries if e["attributes"]["timeofday"] == t] for t in ("daytime", "night")
    )
    labels = common.WORK / "daytime.json"
    labels.write_text(json.dumps(day[::2]))
    detector = Detector(common.model())
    margins = calibrate(
        [common.bag("bdd100k-daytime", source, ImportOptions(labels=labels))], detector
    )
    rng, letterbox = np.random.default_rng(0), Letterbox(detector.input)
    cases: dict[str, tuple[list[Any], Callable[[Any], Any]]] = {
        "clean daytime": (day[1::2], lambda image: image),
        "night": (night, lambda image: image),
        f"blur, σ = {BLUR_SIGMA} px": (
            day[1::2],
            lambda image: cv2.GaussianBlur(image, (0, 0), BLUR_SIGMA),
        ),
        "covered lens": (
            day[1::2],
            lambda image: rng.integers(8, 16, image.shape, np.uint8) + image // 32,
        ),
    }
    print(f"Calibrated on {len(day[::2])} daytime images")
    for case, (chosen, spoil) in cases.items():
        coverage, seen = LiveCoverage(margins), []
        for entry in chosen:
            letterbox.fill(
                Picture.from_bgr(spoil(cv2.imread(str(source / "images" / entry["name"]))))
            )
            result = margins.apply(detector.detect(letterbox))
            boxes = [
                [label["box2d"][k] for k in ("x1", "y1", "x2", "y2")] for label in entry["labels"]
            ]
            coverage.score(
                result, Detections.named(boxes, [label["category"] for label in entry["labels"]])
            )
            seen.append((result.detections, appearance(letterbox)))
        alarms = 0
        for _ in range(STREAMS):
            monitor, rows = (
                DriftMonitor(margins.contents.drift),
                rng.integers(len(seen), size=STREAM_FRAMES),
            )
            alarms += any(monitor.see(*seen[row]) or monitor.alarm for row in rows)
        print(
            f"{case}, {len(seen)} images: flagged in {alarms / STREAMS:.1%} of streams;",
            coverage.figures(),
            flush=True,
        )


if __name__ == "__main__":
    main()
