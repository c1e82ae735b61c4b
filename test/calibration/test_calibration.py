from dataclasses import replace

import numpy as np
import pytest

from cpod_ros.calibration.split import Split, split_frames
from cpod_ros.conformal.cover import GrowingBoxes, GrowthPath, first_cover
from cpod_ros.conformal.estimates import Outcomes, estimate
from cpod_ros.conformal.options import Options, parse_alphas
from cpod_ros.conformal.scores.adaptive import AdaptiveScore
from cpod_ros.conformal.scores.base import Fits
from cpod_ros.conformal.scores.network import (
    Features,
    forward,
    shift_and_scale,
    standardize,
)
from cpod_ros.conformal.scores.network_fit import fit_adaptive, gradients
from cpod_ros.conformal.scores.scales import lengths_of
from cpod_ros.conformal.units import Unit
from cpod_ros.core.boxes import CONTEXT_WIDTH, Detections
from cpod_ros.support.errors import CalibrationError, CpodError
from support.simulation import calibrated, simulate, stills


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def drives(rng, count, frames):
    return simulate(rng, np.repeat(np.arange(count), frames), 2, is_video=True)


def test_the_strongest_unit_is_chosen_and_its_exactness_stated(rng):
    cases = [
        stills(rng, 30, per_frame=3),
        drives(rng, 12, 5),
        drives(rng, 3, 400),
        drives(rng, 1, 20),
    ]
    found = [calibrated(evidence).contents for evidence in cases]
    assert [(each.method.unit, each.exact, each.more_recordings_needed) for each in found] == [
        ("frame", True, 0), ("recording", True, 0), ("block", False, 6), ("frame", False, 8),
    ]  # fmt: skip
    assert found[2].promise.startswith("Approximately")
    assert "6 more recordings" in found[2].exactness


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"combine": "bonferroni"}, "needs 39 matched objects and has 20"),
        ({"unit": "recording"}, "needs 9 recordings with a matched object and has 1"),
        ({"size_bands": (190.0,)}, "car of 190 to inf px: too few"),
        ({"score": "adaptive"}, "use --score multiplicative"),
        ({"level": "image", "two_sided": True}, "--two-sided needs"),
        ({"alpha": "0,1"}, "between 0 and 1"),
        ({"level": "boxes"}, r"Options\(level\): Input should be"),
    ],
)
def test_refusals_say_why(rng, options, message):
    with pytest.raises(CpodError, match=message):
        calibrated(stills(rng, 20), **options)


def test_confidence_is_refused_on_pooled_video(rng):
    with pytest.raises(CalibrationError, match="independent units"):
        calibrated(drives(rng, 3, 100), unit="object", confidence=0.95)


@pytest.mark.parametrize("level", ["image", "risk"])
def test_missed_objects_are_never_dropped_and_the_cure_works(rng, level):
    evidence = stills(rng, 200, missed=0.4)
    with pytest.raises(
        CalibrationError, match=r"misses too many objects; try --alpha 0\.\d"
    ) as error:
        calibrated(evidence, level=level)
    alpha = float(str(error.value).split("--alpha ")[1].split()[0])
    assert 0.4 < alpha < 0.6
    assert calibrated(evidence, level=level, alpha=alpha).rules["car"].alpha == alpha


def test_each_class_takes_its_own_alphas_first():
    expected = {"person": [0.01, 0.1, 0.05], "car": [0.1, 0.05]}
    assert parse_alphas("0.1, 0.05; Pedestrian=0.01", ["person", "car"]) == expected


def test_no_recording_is_both_fitted_and_calibrated_on(rng):
    evidence = drives(rng, 60, 10)
    chosen = split_frames(
        [evidence.of_class("car")], Options(score="adaptive"), Unit("recording"), 0.5, {"car": 9}
    )
    fitted, kept = (
        set(evidence.frames.recording[f]) for f in (chosen.fitting, chosen.calibration("car"))
    )
    assert fitted and kept and not fitted & kept


def test_a_split_that_uses_a_sample_twice_cannot_be_made():
    fitting, held = np.array([True, True, False]), {"car": np.array([False, True, True])}
    Split(fitting, held, np.arange(3), [], {"car": np.array([0, 2])})
    with pytest.raises(RuntimeError, match="fitted on"):
        Split(fitting, held, np.arange(3), [], {"car": np.array([1, 2])})


def test_a_rare_class_keeps_its_frames_from_the_shared_network(rng):
    evidence = stills(rng, 900, per_frame=2)
    names = np.where(
        (np.arange(1800) % 2 == 0) & (rng.random(1800) < 0.2), "person", "car"
    ).tolist()
    named = [
        Detections.named(each.xyxy, names, each.score)
        for each in (evidence.detections, evidence.truths)
    ]
    evidence = replace(evidence, detections=named[0], truths=named[1])
    classes = [evidence.of_class(name) for name in ("person", "car")]
    needed = {"person": 9, "car": 9}
    chosen = split_frames(classes, Options(score="adaptive"), Unit("frame"), 0.5, needed)
    assert chosen.calibration("person").sum() > 2 * chosen.calibration("car").sum()
    for data in classes:
        assert not chosen.fitting[data.within(chosen.calibration(data.name)).pairs().frame].any()


def test_two_boxes_cover_together_what_neither_covers_alone():
    xyxy = np.array([[0.0, 0, 4, 10], [6, 0, 10, 10]])
    boxes = GrowingBoxes(xyxy, xyxy * 0, np.ones((2, 4)), np.array([0.9, 0.3]), np.zeros(2, int))
    target, frame, q = np.array([[0.0, 0, 10, 10]] * 2), np.array([0, 1]), np.arange(9.0)
    assert first_cover(target, frame, boxes, GrowthPath(q, q * 0)).tolist() == [1, np.inf]
    assert first_cover(target, frame, boxes, GrowthPath(q, q * 0 + 0.5))[0] == 6
    assert first_cover(target, frame, boxes, GrowthPath(q, 0.65 - q / 10))[0] == 4


def test_the_gradients_are_those_of_the_loss(rng):
    layers = [rng.normal(0, 0.1, shape) for shape in ((19, 2), (12, 3), (15, 8))]
    x, target = rng.normal(size=(5, 75)), rng.normal(0, 0.5, (5, 4))

    def loss():
        shift, scale = shift_and_scale(forward(x, layers, True)[1])
        return np.sum(np.log(scale) + np.log(np.cosh((target - shift) / scale)))

    for layer, slope in zip(
        layers, gradients(layers, x, target, np.ones((5, 1)), True), strict=True
    ):
        step, before = rng.normal(0, 1e-7, layer.shape), loss()
        layer += step
        assert loss() - before == pytest.approx(np.sum(slope * step), rel=1e-3)


@pytest.mark.parametrize("with_context", [False, True])
def test_the_folded_network_is_the_fitted_one(rng, with_context):
    pairs = stills(rng, 200).of_class("car").pairs()
    context = rng.normal(size=(200, CONTEXT_WIDTH)).astype(np.float16) if with_context else None
    pairs = replace(pairs, detections=replace(pairs.detections, context=context))
    model, lengths = fit_adaptive(pairs, 0.5, (640, 480), True), lengths_of(pairs.detections)
    inputs = (pairs.detections, pairs.detections.class_id, lengths)
    x = standardize(Features(1, (640, 480), with_context)(*inputs), model.mean, model.deviation)
    layers = [np.array(layer) for layer in (model.profile, model.hidden, model.output)]
    folded = AdaptiveScore(Fits(model)).shift_and_scale(*inputs) / lengths
    assert np.allclose(folded, shift_and_scale(forward(x, layers, with_context)[1]), atol=1e-4)


def test_intervals_hold_on_clustered_outcomes_where_a_binomial_would_not(rng):
    frames, hits = drives(rng, 15, 100).frames, 0
    for _ in range(300):
        held = rng.random(1500) < np.repeat(rng.beta(9, 1, 15), 100)
        low, high = estimate(
            Outcomes(held * 1.0, np.arange(1500)), frames, Unit("recording")
        ).interval()
        hits += low <= 0.9 <= high
    assert hits / 300 > 0.9
