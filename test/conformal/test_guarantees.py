"""Each promise, simulated. With few samples one rank is worth much more than the tolerance."""

from dataclasses import replace

import numpy as np
import pytest

from cpod_ros.calibration import one_class
from cpod_ros.conformal import quantiles
from cpod_ros.conformal.levels.registry import level_of
from cpod_ros.conformal.scores import scales
from cpod_ros.core.boxes import OUTWARD, contains, heights
from support.simulation import BIAS, calibrated, simulate, stills


@pytest.fixture(autouse=True)
def without_curves(monkeypatch):
    monkeypatch.setattr(one_class.ClassCalibration, "curves", lambda *_: {})


def inside(margins, test):
    return contains(margins.apply(test.detections).xyxy, test.truths.xyxy)


def each_side(margins, test):
    return (margins.apply(test.detections).xyxy - test.truths.xyxy) * OUTWARD >= 0


def between(margins, test):
    return inside(margins, test) & contains(test.truths.xyxy, margins.apply(test.detections).inner)


def whole_frames(margins, test):
    return inside(margins, test).reshape(-1, 4).sum(axis=1) >= 4 * (
        1 - margins.contents.method.beta
    )


# Options, frames, objects a frame, what is measured, and its exact expectation.
LEVELS = {
    "coordinate": (
        {"level": "coordinate", "score": "additive", "alpha": 0.2},
        9,
        1,
        each_side,
        0.8,
    ),
    "max": ({"score": "multiplicative", "alpha": 0.2}, 9, 1, inside, 0.8),
    "bonferroni": (
        {"score": "multiplicative", "combine": "bonferroni", "alpha": 0.4},
        19,
        1,
        inside,
        0.9**4,
    ),
    "two-sided": ({"score": "multiplicative", "two_sided": True, "alpha": 0.2}, 9, 1, between, 0.8),
    "image": ({"level": "image", "alpha": 0.6}, 9, 4, whole_frames, 0.4),
    "image, beta": ({"level": "image", "alpha": 0.6, "beta": 0.25}, 9, 4, whole_frames, 0.4),
}


def error_of(level, trials):
    options, frames, per_frame, measure, expected = LEVELS[level]
    rng = np.random.default_rng(1)
    test = stills(rng, 500, per_frame=per_frame)
    options = options | {"confidence": None}
    draws = (calibrated(stills(rng, frames, per_frame=per_frame), **options) for _ in range(trials))
    return np.abs(np.mean([measure(m, test).mean(axis=0) for m in draws], axis=0) - expected).max()


@pytest.mark.parametrize("level", LEVELS)
def test_coverage_is_what_theory_says(level):
    assert error_of(level, 250) < 0.035


@pytest.mark.slow
@pytest.mark.parametrize("offset", [-1, 1])
@pytest.mark.parametrize("level", LEVELS)
def test_the_simulation_fails_when_the_rank_is_off_by_one(level, offset, monkeypatch):
    rank = quantiles.conformal_rank
    monkeypatch.setattr(quantiles, "conformal_rank", lambda *given: rank(*given) + offset)
    assert error_of(level, 60) > 0.05


@pytest.mark.parametrize("level", ["coordinate", "max", "bonferroni", "image"])
def test_the_simulation_fails_when_a_sign_is_reversed(level, monkeypatch):
    from cpod_ros.conformal import cover

    for module in (scales, cover):
        monkeypatch.setattr(module, "residuals", lambda box, truth: (truth - box) * [-1, -1, -1, 1])
    assert error_of(level, 30) > 0.2


@pytest.mark.slow
def test_the_adaptive_score_keeps_the_promise_with_less_area():
    rng = np.random.default_rng(2)

    def draw(frames):
        evidence = stills(rng, frames)
        sure = evidence.detections.score[:, None] > 0.8  # these have no error but the bias
        lengths = np.tile(evidence.detections.xyxy[:, 2:] - evidence.detections.xyxy[:, :2], 2)
        exact = evidence.detections.xyxy + BIAS * lengths * OUTWARD
        truth = np.where(sure, 0.8 * exact + 0.2 * evidence.truths.xyxy, evidence.truths.xyxy)
        return replace(evidence, truths=replace(evidence.truths, xyxy=truth))

    test, data = draw(3000), [draw(600) for _ in range(12)]
    adaptive = [calibrated(evidence, confidence=None) for evidence in data]
    assert {margins.contents.classes["car"].score for margins in adaptive} == {"adaptive"}
    assert np.mean([inside(margins, test) for margins in adaptive]) == pytest.approx(0.9, abs=0.015)
    plain = calibrated(data[0], score="multiplicative", confidence=None)
    tall, taller = (heights(m.apply(test.detections).xyxy).mean() for m in (adaptive[0], plain))
    assert tall < 0.92 * taller


@pytest.mark.parametrize("bands", [(90.0, 150.0), 3])
def test_size_bands_hold_for_large_objects_where_one_margin_fails(bands):
    rng = np.random.default_rng(3)
    test = stills(rng, 3000)
    large = heights(test.detections.xyxy) > 150

    def coverage(**options):
        draws = (
            calibrated(stills(rng, 300), score="additive", combine="bonferroni", **options)
            for _ in range(30)
        )
        return np.mean([inside(margins, test)[large] for margins in draws])

    assert coverage() < 0.88 < 0.89 < coverage(size_bands=bands)


def video(rng, recordings):
    """A few recordings are sparse and hard; they drown among the others' boxes."""
    is_hard = np.repeat(rng.random(recordings) < 0.25, 6)
    recording = np.repeat(np.arange(recordings), 6)
    return simulate(
        rng, recording, np.where(is_hard, 1, 8), np.where(is_hard, 0.05, 0.01), is_video=True
    )


def test_pooling_fails_on_video_and_the_recording_unit_does_not():
    rng = np.random.default_rng(5)
    test = video(rng, 400)
    recording = test.frames.recording[test.truth_frame]

    def by_recording(unit):
        held = (
            inside(calibrated(video(rng, 25), score="multiplicative", unit=unit), test)
            for _ in range(60)
        )
        return np.mean([np.bincount(recording, each) / np.bincount(recording) for each in held])

    assert by_recording("object") < 0.83
    assert 0.9 <= by_recording("recording") < 0.96


def test_blocks_hold_when_conditions_change_by_the_block():
    rng = np.random.default_rng(6)

    def one_long_recording(blocks):
        evidence = video(rng, blocks)
        frames = replace(evidence.frames, recording=evidence.frames.recording * 0)
        return replace(evidence, frames=frames)

    test = one_long_recording(300)
    options = {"score": "multiplicative", "unit": "block", "block_seconds": 0.6}
    draws = [calibrated(one_long_recording(40), **options) for _ in range(40)]
    block = test.truth_frame // 6
    assert (
        np.mean([np.bincount(block, inside(m, test)) / np.bincount(block) for m in draws]) >= 0.89
    )
    assert not draws[0].contents.exact


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["objects", "pixels"])
def test_the_risk_level_bounds_the_loss_with_missed_objects(loss):
    rng = np.random.default_rng(7)
    world = {"per_frame": 3, "missed": 0.04, "faint": True}
    test, risks = stills(rng, 400, **world), []
    for _ in range(15):
        options = {"level": "risk", "alpha": 0.2, "loss": loss, "confidence": None}
        margins = calibrated(stills(rng, 200, **world), 0.0, **options)
        result, lost, size = margins.apply(test.detections), np.ones(1200), np.ones(1200)
        rows = test.truth_of[result.rows]
        truth = test.truths.xyxy[rows]
        lost[rows] = ~contains(result.xyxy, truth)
        if loss == "pixels":
            size = np.prod(test.truths.xyxy[:, 2:] - test.truths.xyxy[:, :2], axis=1)
            shared = np.minimum(result.xyxy, truth)[:, 2:] - np.maximum(result.xyxy, truth)[:, :2]
            lost[rows] = 1 - np.prod(shared.clip(0), axis=1) / size[rows]
        risks.append(np.mean((lost * size).reshape(-1, 3).sum(1) / size.reshape(-1, 3).sum(1)))
    assert 0.16 < np.mean(risks) <= 0.21
    reported = level_of(margins.contents.method).outcomes(
        test.of_class("car").above(margins.lowest_threshold), margins
    )
    assert 1 - reported[""].held.mean() == pytest.approx(risks[-1], abs=0.01)
