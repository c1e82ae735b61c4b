"""Without confidence, persons are covered too seldom on BDD100K's test set. Is that luck?

It calibrates on 1,000 images and measures on the other 423: as the data set divides them, with
several seeds, and as chance divides them. Were there another cause, the first would stand out.
"""

import common
import numpy as np

from cpod_ros import Detector, Options
from cpod_ros.calibration.box_margins import calibrate_evidence
from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.levels.registry import level_of

SEEDS, SPLITS = 8, 40
METHODS = {"default": {}, "average": {"confidence": None}}


def measure(evidence: Evidence, is_test: np.ndarray, detector: Detector, **options) -> list[float]:
    """The persons' held-out coverage by frame, and the low end of the printed range of luck."""
    margins = calibrate_evidence(
        evidence.subset(~is_test), detector.fingerprint, Options(**options)
    )
    held_out = evidence.subset(is_test).of_class("person").above(margins.lowest_threshold)
    luck = margins.rules["person"].luck
    assert luck
    return [
        level_of(margins.contents.method).outcomes(held_out, margins)[""].by_frame().held.mean(),
        luck[0],
    ]


def main() -> None:
    detector, rng = Detector(common.model()), np.random.default_rng(0)
    bags = [common.bdd("calibration"), common.bdd("test")]
    evidence = common.dataset(bags, detector, ["person", "car"]).evidence
    is_test = evidence.frames.recording == 1
    splits = [rng.permutation(is_test) for _ in range(SPLITS)]
    for name, options in METHODS.items():
        own, low = np.transpose(
            [measure(evidence, is_test, detector, seed=s, **options) for s in range(SEEDS)]
        )
        by_chance = np.array([measure(evidence, s, detector, **options)[0] for s in splits])
        print(
            f"{name}: the data set's split gives {own.min():.3f} to {own.max():.3f}, mean "
            f"{own.mean():.3f} (luck allows {low.mean():.3f}); random splits give "
            f"{by_chance.mean():.3f} ± {by_chance.std():.3f}, and "
            f"{np.mean(by_chance <= own.mean()):.0%} of them are as low",
            flush=True,
        )


if __name__ == "__main__":
    main()
