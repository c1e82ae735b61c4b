"""The default score on little video, beside the multiplicative score and the paper's method."""

import logging

import numpy as np

from bench.helpers import common
from cpod_ros.calibration.box_margins import calibrate_evidence
from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.options import Options
from cpod_ros.core.fingerprint import RecordedFingerprint
from cpod_ros.evaluation.metrics import tightness

DETECTOR = RecordedFingerprint(name="published boxes", score_threshold=0.5)
METHODS = {
    "default": {},
    "multiplicative": {"score": "multiplicative"},
    "the paper": {"score": "additive", "combine": "bonferroni", "unit": "object"},
}
ALPHAS = (0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03)


def measure(evidence: Evidence, splits: list, options: Options) -> np.ndarray:
    """Mean coverage and added area."""
    results = []
    for used, held_out in splits:
        pairs = evidence.subset(held_out).of_class(evidence.classes[0]).above(0.5).pairs()
        if len(pairs):
            margins = calibrate_evidence(evidence.subset(used), DETECTOR, options)
            found = tightness(
                pairs.detections.xyxy, margins.apply(pairs.detections).xyxy, pairs.truth
            )
            results.append((found.coverage, found.added_area))
    return np.mean(results, axis=0)


def main() -> None:
    logging.disable(logging.WARNING)
    one = common.dataset([b for b in common.mot15() if "Rundle-6" in b.name], None, ["person"])
    time = np.linspace(0, 1, len(one.frames))
    cuts = {
        "on itself": [(time >= 0, time >= 0)],
        "each end held out": [(time < 0.6, time >= 0.7), (time > 0.4, time <= 0.3)],
    }
    for title, splits in cuts.items():
        for method, flags in METHODS.items():
            curve = np.array([measure(one.evidence, splits, Options(a, **flags)) for a in ALPHAS])
            coverage, area = curve[ALPHAS.index(0.1)]
            equal = np.interp([0.9, 0.95], *curve[np.argsort(curve[:, 0])].T, np.nan, np.nan)
            print(
                f"ADL-Rundle-6, {title}, {method}: {coverage:.3f}, {area:.2f}; "
                f"area at 0.90 and 0.95: {equal.round(2)}"
            )
    for title, bags, name in (
        ("MOT15", common.mot15(), "person"),
        ("KITTI", common.kitti(range(21)), "car"),
    ):
        evidence = common.dataset(bags, None, [name]).evidence
        splits = [
            (evidence.frames.recording != k, evidence.frames.recording == k)
            for k in range(len(bags))
        ]
        coverage, area = measure(evidence, splits, Options())
        print(f"{title}, each recording held out, default: {coverage:.3f}, {area:.2f}", flush=True)


if __name__ == "__main__":
    main()
