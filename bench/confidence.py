"""`--confidence 0.95` on few drives: the betting bound beside Hoeffding-Bentkus.

A simulated drive is one of KITTI's, drawn with replacement, with 400 of its matched cars. So the
drives vary as KITTI's do, and the true coverage is the mean over all of KITTI's drives.
"""

import logging

import common
import numpy as np

from cpod_ros.conformal.quantiles import RankedScores, exact, unit_weights
from cpod_ros.core.boxes import residuals, side_lengths

TRIALS, CARS = 400, 400


def main() -> None:
    logging.disable(logging.WARNING)
    evidence = common.dataset(common.kitti(range(21)), None, ["car"]).evidence
    pairs = evidence.of_class("car").above(0.5).pairs()
    found, drive = pairs.detections.xyxy, evidence.frames.recording[pairs.frame]
    scores = (residuals(found, pairs.truth) / side_lengths(found)).max(axis=1)
    by_drive = [scores[drive == each] for each in np.unique(drive)]
    weight, rng = unit_weights(drive) / len(by_drive), np.random.default_rng(0)
    for count in (30, 40, 60):
        unit, margins = np.repeat(np.arange(count), CARS), {False: [], True: []}
        for _ in range(TRIALS):
            drawn = [rng.choice(by_drive[k], CARS) for k in rng.integers(len(by_drive), size=count)]
            for bets, own in margins.items():
                ranked = RankedScores.of(np.concatenate(drawn), unit, may_bet=bets)
                own.append(ranked.quantile(exact(0.1), exact(0.05)))
        for bets, own in margins.items():
            coverage = np.array([weight @ (scores <= q) for q in own])
            print(
                f"{count} drives, {'betting' if bets else 'Hoeffding-Bentkus'}: added area "
                f"{np.mean((1 + 2 * np.array(own)) ** 2 - 1):.2f}, coverage {coverage.mean():.3f}, "
                f"below 0.90 in {np.mean(coverage < 0.9):.1%}"
            )


if __name__ == "__main__":
    main()
