"""Observed against nominal risk."""

from collections.abc import Iterator

import numpy as np

from cpod_ros.conformal.cover import GrowthPath, first_cover
from cpod_ros.conformal.estimates import Outcomes, estimate
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.file.schema import Curve
from cpod_ros.conformal.levels.samples import growing, risk_targets
from cpod_ros.conformal.margins import Margins
from cpod_ros.conformal.options import Level
from cpod_ros.conformal.outcomes import frame_outcomes
from cpod_ros.conformal.scores.scales import side_scores
from cpod_ros.conformal.units import Unit


def miscoverage_curves(
    data: ClassEvidence, margins: Margins, unit: Unit
) -> dict[Level, dict[str, list[float]]]:
    """For each level, the nominal risks that have a finite margin, and those observed."""
    curves = {}
    for level, curve in margins.contents.curves.get(data.name, {}).items():
        outcomes = _along(data, margins, level, curve) if curve.points else iter(())
        found = [estimate(each, data.whole.frames, unit) for each in outcomes]
        points = [(p[0], 1 - e.value) for p, e in zip(curve.points, found, strict=True) if e]
        curves[level] = {"nominal": [p[0] for p in points], "observed": [p[1] for p in points]}
    return curves


def _along(data: ClassEvidence, margins: Margins, level: Level, curve: Curve) -> Iterator[Outcomes]:
    method, model = margins.contents.method, margins.contents.adaptive
    points = np.array(curve.points)
    data = data.above(points[:, 1].min())
    if level in ("box", "coordinate"):
        pairs = data.pairs()
        scores = side_scores(curve.score, model, pairs, method.two_sided)
        for held in (scores <= q for q in points[:, 2:]):
            yield Outcomes(
                held.all(axis=1) * 1.0 if level == "box" else held.mean(axis=1), pairs.frame
            )
        return
    targets, frame = risk_targets(data, method.loss, method.seed + 1)
    path = GrowthPath(points[::-1, 2], points[::-1, 1])  # from the highest risk to the lowest
    steps = first_cover(targets, frame, growing(data, curve.score, model), path)
    for step in reversed(range(len(path))):
        yield frame_outcomes((steps <= step).astype(float), frame, level == "image", method.beta)
