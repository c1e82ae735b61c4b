"""Bags of simulated boxes, for tests that need no images."""

from pathlib import Path

import numpy as np

from cpod_ros.margins.margins import Margins
from support.simulation import stills, write_evidence

RECORDED = ("--detections-topic", "/detections", "--frames", "stills")


def simulated_bag(path, frames=60, seed=0, spread=0.02, **more):
    return write_evidence(
        Path(path), stills(np.random.default_rng(seed), frames, per_frame=2, spread=spread), **more
    )


def quantiles(path="margins.yaml"):
    return [rule.quantiles for rule in Margins.load(path).rules.values()]
