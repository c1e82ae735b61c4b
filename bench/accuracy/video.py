"""Coverage on KITTI and MOT15, each recording held out in turn: pooled, and by recording."""

import logging

import numpy as np

from bench.helpers import common
from cpod_ros.calibration.box_margins import calibrate_evidence
from cpod_ros.conformal.options import Options
from cpod_ros.core.fingerprint import RecordedFingerprint
from cpod_ros.evaluation.metrics import tightness


def main() -> None:
    logging.disable(logging.WARNING)  # MOT15 mixes resolutions
    detector = RecordedFingerprint(name="published boxes", score_threshold=0.5)
    sets = {"KITTI": (common.kitti(range(21)), "car"), "MOT15": (common.mot15(), "person")}
    for title, (bags, name) in sets.items():
        evidence = common.dataset(bags, None, [name]).evidence
        for unit in ("object", "recording"):
            options, results = Options(score="multiplicative", combine="max", unit=unit), []
            for held_out in (evidence.frames.recording == index for index in range(len(bags))):
                pairs = evidence.subset(held_out).of_class(name).above(0.5).pairs()
                if len(pairs):
                    margins = calibrate_evidence(evidence.subset(~held_out), detector, options)
                    safety = margins.apply(pairs.detections).xyxy
                    found = tightness(pairs.detections.xyxy, safety, pairs.truth)
                    results.append((found.coverage, found.added_area))
            coverage, area = np.transpose(results)
            print(
                f"{title}, {len(results)} recordings, --unit {unit}: mean {coverage.mean():.3f}, "
                f"worst {coverage.min():.3f}, added area {area.mean():.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
