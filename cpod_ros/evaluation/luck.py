"""How much each figure varies between calibrations of one model.

No held-out data show this: margins that came out wide by chance are wide in every frame.
"""

import numpy as np

from cpod_ros.conformal.records import CurvePoint
from cpod_ros.margins.margins import Margins

FIT_LUCK = 0.02  # of the added area: what fitting and the choice of a score add


def neighbours(margins: Margins) -> list[Margins]:
    """The file's margins for a stricter and for a looser α, from its curves."""
    contents, level = margins.contents, margins.contents.method.level
    found = []
    for side in (0, 1):
        classes = dict(contents.classes)
        for name, rule in margins.rules.items():
            curve = contents.curves.get(name, {}).get(level)
            if curve and len(curve.points) > 1:
                _, threshold, *q = _around(curve.points, rule.alpha)[side]
                rule = rule.model_copy(update={"score_threshold": threshold})
                rule = rule.model_copy(update={"quantiles": [tuple(q)] * len(rule.quantiles)})
            classes[name] = classes[name].model_copy(update={"rules": [rule]})
        found.append(Margins(contents.model_copy(update={"classes": classes})))
    return found


def _around(points: list[CurvePoint], alpha: float) -> tuple[CurvePoint, CurvePoint]:
    stricter = [point for point in points[:-1] if point[0] < alpha] or points[:1]
    looser = [point for point in points[1:] if point[0] > alpha] or points[-1:]
    return stricter[-1], looser[0]


def figures_luck(
    deviation: float, own: dict[str, float], stricter: dict[str, float], looser: dict[str, float]
) -> dict[str, float]:
    """Each figure moves with the promised measure, at the slope between the two neighbours."""
    moved = max(abs(stricter["promised"] - looser["promised"]), deviation)
    luck = {name: abs(stricter[name] - looser[name]) * deviation / moved for name in own}
    luck["added_area"] = float(np.hypot(luck["added_area"], FIT_LUCK * own["added_area"]))
    return luck
