"""Coverage and added area on BDD100K, over random 70/30 splits by image."""

import argparse
from pathlib import Path

import numpy as np

from bench.helpers import common
from cpod_ros.calibration.box_margins import calibrate_evidence
from cpod_ros.conformal.cover import image_share
from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.levels.registry import level_of
from cpod_ros.conformal.options import Options
from cpod_ros.detector.detector import SCORE_FLOOR, Detector
from cpod_ros.evaluation.metrics import tightness
from cpod_ros.margins.margins import Margins

METHODS = {
    "paper": Options(score="additive", combine="bonferroni", confidence=None),
    "paper with confidence": Options(score="additive", combine="bonferroni", confidence=0.95),
    "multiplicative": Options(score="multiplicative"),
    "average": Options(confidence=None),
    "default": Options(),
    "risk": Options(level="risk", min_height=80),
}


def measure(held_out: Evidence, margins: Margins, name: str) -> dict[str, float]:
    method, threshold = margins.contents.method, margins.rules[name].score_threshold
    data = held_out.of_class(name, method.min_height).above(threshold)
    pairs = data.pairs()
    found = tightness(pairs.detections.xyxy, margins.apply(pairs.detections).xyxy, pairs.truth)
    if method.level != "risk":
        thirds = dict(zip(("small", "middle", "large"), found.coverage_by_size, strict=True))
        recall = len(pairs) / len(data.truth_rows)
        promised = level_of(method).outcomes(data, margins)[""].by_frame().held.mean()
        return {
            "coverage": found.coverage,
            "splits below 0.90": promised < 0.9,
            "added area": found.added_area,
            "recall": recall,
        } | thirds
    boxes = margins.apply(data.detections).xyxy
    shares = image_share(boxes, data.detection_frame, held_out.image_sizes())
    return {
        "risk": 1 - level_of(margins.contents.method).outcomes(data, margins)[""].held.mean(),
        "share of images with an object": shares[np.unique(data.truth_frame)].mean(),
        "share of all images": shares.mean(),
        "threshold": threshold,
        "added area": found.added_area,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=40)
    parser.add_argument("--sets", nargs="+", default=["calibration", "test"])
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--model", type=Path, help="default: YOLOv3-tiny in fp32")
    flags = parser.parse_args()
    detector, bags = (
        Detector(flags.model or common.model()),
        [common.bdd(part) for part in flags.sets],
    )
    for method in flags.methods:
        options, fingerprint, classes = METHODS[method], detector.fingerprint, ["person", "car"]
        if options.level == "risk":
            fingerprint, classes = (
                detector.variant(score_threshold=SCORE_FLOOR).fingerprint,
                ["car"],
            )
        evidence = common.dataset(bags, detector, classes).evidence
        results: dict[str, list[dict[str, float]]] = {name: [] for name in classes}
        for seed in range(flags.splits):
            count = len(evidence.frames)
            chosen = np.random.default_rng([7, seed]).permutation(count) < 0.7 * count
            margins = calibrate_evidence(evidence.subset(chosen), fingerprint, options)
            for name in classes:
                results[name].append(measure(evidence.subset(~chosen), margins, name))
        for name, rows in results.items():
            columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
            figures = (
                f"{k} {v.mean():.3f} ± {v.std() / len(v) ** 0.5:.3f}" for k, v in columns.items()
            )
            print(f"{method}, {name}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
