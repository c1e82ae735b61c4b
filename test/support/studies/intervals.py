"""How often the 95% interval of `cpod evaluate` holds the truth, and its verdict is wrong."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import lfilter

from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.levels.registry import level_of
from cpod_ros.core.boxes import contains
from cpod_ros.evaluation.figures import Promised
from cpod_ros.evaluation.promised import promised_figures
from cpod_ros.margins.margins import Margins
from support.simulation import simulate
from support.studies.guarantees import (
    Case,
    World,
    margins_if_any,
    mean_of_units,
    true_coverage,
)

TEST_UNITS = 10_000


def promised_on(evidence: Evidence, margins: Margins) -> Promised:
    published = evidence.of_class("car").above(margins.lowest_threshold)
    return promised_figures(
        level_of(margins.contents.method).outcomes(published, margins),
        evidence.frames,
        margins,
        "car",
    )


def share_that_hold(margins: Margins, truth: float, held_out: Iterator[Evidence]) -> float:
    intervals = [promised_on(evidence, margins).interval or (0, 1) for evidence in held_out]
    return float(np.mean([low <= truth <= high for low, high in intervals]))


def interval_coverage(case: Case, units: int, calibrations: int, evaluations: int) -> float:
    rng, shares = np.random.default_rng(0), []
    while len(shares) < calibrations:
        if margins := margins_if_any(case.world(rng, case.units), case.options):
            truth = true_coverage(margins, case.world(rng, TEST_UNITS)).min()
            held_out = (case.world(rng, units) for _ in range(evaluations))
            shares.append(share_that_hold(margins, truth, held_out))
    return float(np.mean(shares))


def wandering(seconds: int) -> World:
    """Videos at 10 Hz. How hard they are differs between them, and changes over about 10 s."""

    def world(rng: np.random.Generator, count: int) -> Evidence:
        frames, keep = seconds * 10, np.exp(-1 / 100)
        level, start = rng.normal(size=(2, count, 1))
        steps = rng.normal(0, np.sqrt(1 - keep**2), (count, frames))
        wander = lfilter([1], [1, -keep], steps, axis=1, zi=keep * start)[0]
        spread = 0.015 * np.exp(0.3 * level + 0.4 * wander).ravel()
        return simulate(rng, np.repeat(np.arange(count), frames), 1, spread, is_video=True)

    return world


def video_interval_coverage(videos: int, seconds: int, evaluations: int) -> float:
    rng, world = np.random.default_rng(0), wandering(seconds)
    options = {"score": "multiplicative", "unit": "block", "block_seconds": 1.0}
    margins = margins_if_any(world(rng, 40), options)
    assert margins
    test = world(rng, 20_000 // seconds)
    inside = contains(margins.apply(test.detections).xyxy, test.truths.xyxy)
    truth = mean_of_units(inside, test.frames.recording)
    return share_that_hold(margins, truth, (world(rng, videos) for _ in range(evaluations)))
