"""A curve's point is what margins calibrated at that α would have given."""

import numpy as np
import pytest

from cpod_ros.conformal.units import Unit
from cpod_ros.core.boxes import OUTWARD
from cpod_ros.evaluation.curves import miscoverage_curves
from support.simulation import calibrated, stills

OLD = stills(np.random.default_rng(0), 1500)


def curves_on(evidence):
    margins = calibrated(OLD, score="multiplicative")
    return miscoverage_curves(evidence.of_class("car"), margins, Unit("frame"))


@pytest.mark.parametrize("level", ["box", "coordinate"])
def test_each_point_is_the_share_that_escapes_margins_made_for_it(level):
    new = stills(np.random.default_rng(1), 1000)
    curve = curves_on(new)[level]
    assert len(curve.nominal) > 5
    for alpha, observed in list(zip(curve.nominal, curve.observed, strict=True))[::3]:
        margins = calibrated(OLD, score="multiplicative", level=level, alpha=alpha)
        escaped = (new.truths.xyxy - margins.apply(new.detections).xyxy) * OUTWARD > 0
        counted = escaped.any(axis=1).mean() if level == "box" else escaped.mean()
        assert observed == pytest.approx(counted, abs=0.002)


def test_curves_follow_the_diagonal_on_like_data_and_leave_it_on_noisier():
    alike = curves_on(stills(np.random.default_rng(2), 4000))
    noisier = curves_on(stills(np.random.default_rng(2), 4000, spread=0.04))
    assert set(alike) == {"coordinate", "box", "image"}
    for level, curve in alike.items():
        assert np.add(curve.observed, 0.02) == pytest.approx(curve.nominal, abs=0.04)
        at = curve.nominal.index(0.1)
        assert noisier[level].observed[at] > 0.15
