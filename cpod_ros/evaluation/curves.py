"""Observed against nominal risk."""

import numpy as np

from cpod_ros.conformal.estimates import estimate
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.levels.registry import LEVELS, LevelName
from cpod_ros.conformal.scores.scales import Scaling
from cpod_ros.conformal.units import Unit
from cpod_ros.evaluation.figures import Curve
from cpod_ros.margins.margins import Margins


def miscoverage_curves(data: ClassEvidence, margins: Margins, unit: Unit) -> dict[LevelName, Curve]:
    """For each level, the nominal risks that have a finite margin, and those observed."""
    contents, curves = margins.contents, {}
    for name, curve in contents.curves.get(data.name, {}).items():
        observed = {}
        if curve.points:
            points, level = np.array(curve.points), LEVELS[name](contents.method)
            alphas, thresholds, q = points[:, 0].tolist(), points[:, 1], points[:, 2:]
            scaling = Scaling(curve.score, contents.fits)
            outcomes = level.outcomes_along(data.above(thresholds.min()), scaling, thresholds, q)
            found = (estimate(each, data.whole.frames, unit) for each in outcomes)
            observed = {a: 1 - held.value for a, held in zip(alphas, found, strict=True) if held}
        curves[name] = Curve(nominal=list(observed), observed=list(observed.values()))
    return curves
