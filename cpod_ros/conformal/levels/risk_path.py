"""Fix, on the fitting split, the one path that the risk level is then calibrated along.

The path is the same whatever α is asked for. So a stricter request lies further along it,
with a margin that is no smaller and a score threshold that is no higher.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cpod_ros.conformal.cover import GrowingBoxes, GrowthPath, first_cover, image_share
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.quantiles import unit_weights
from cpod_ros.core.boxes import Floats, Ints, side_lengths

THRESHOLDS = (0.9, 0.7, 0.5, 0.4, 0.3, 0.2, 0.14, 0.1, 0.07, 0.05, 0.035, 0.025, 0.015)
STEP = 0.005  # of a typical box's length
MARGINS = np.arange(-60.0, 601.0)  # in steps
THRESHOLD_FALL = 0.99  # a step
STEPS_BEFORE, STEPS_AFTER = 300, 600  # beyond the first and the last waypoint
# The path passes the best point for each of these risks that fits with those before it.
WAYPOINT_RISKS = (0.1, 0.2, 0.35, 0.5, 0.05, 0.02)


class Waypoint(NamedTuple):
    steps: float  # of margin
    threshold: float

    def is_before(self, other: "Waypoint") -> bool:
        return self.steps <= other.steps and self.threshold >= other.threshold


def choose_path(
    data: ClassEvidence, boxes: GrowingBoxes, targets: Floats, frame: Ints, floor: float
) -> GrowthPath:
    """A path through the points that, for their risk, hide the least of the image."""
    lengths = side_lengths(boxes.xyxy) / boxes.scale
    step = STEP * float(np.median(lengths)) if len(lengths) else STEP
    sizes, frames = data.whole.image_sizes(), np.unique(data.truth_frame)

    def hidden(point: Waypoint) -> float:
        rows, q = np.arange(len(boxes.score)), np.array(point.steps * step)
        grown = boxes.at(rows, q, np.array(point.threshold))
        return float(image_share(grown, boxes.frame, sizes)[frames].mean())

    waypoints: dict[float, Waypoint] = {}
    for risk, points in _points_that_reach(targets, frame, boxes, step, floor).items():
        for other_risk, other in waypoints.items():
            is_stricter = risk < other_risk
            points = [
                p for p in points if (other.is_before(p) if is_stricter else p.is_before(other))
            ]
        if points:
            waypoints[risk] = min(points, key=hidden)
    route = [waypoints[risk] for risk in sorted(waypoints, reverse=True)] or [Waypoint(0, floor)]
    steps, thresholds = _through(route)
    return GrowthPath(steps * step, thresholds.round(6).clip(floor, max(THRESHOLDS[0], floor)))


def _points_that_reach(
    targets: Floats, frame: Ints, boxes: GrowingBoxes, step: float, floor: float
) -> dict[float, list[Waypoint]]:
    """For each waypoint's risk, the least margin that reaches it at each threshold."""
    weight = unit_weights(frame) / max(len(np.unique(frame)), 1)
    points: dict[float, list[Waypoint]] = {risk: [] for risk in WAYPOINT_RISKS}
    for threshold in [*(t for t in THRESHOLDS if t > floor), floor] if len(frame) else []:
        trial = GrowthPath(MARGINS * step, np.full(len(MARGINS), threshold))
        steps = first_cover(targets, frame, boxes, trial)
        order = np.argsort(steps)
        for risk, own in points.items():
            enough = steps[order][np.argmax(np.cumsum(weight[order]) >= 1 - risk)]
            if np.isfinite(enough):
                own.append(Waypoint(MARGINS[int(enough)], threshold))
    return points


def _through(route: list[Waypoint]) -> tuple[Floats, Floats]:
    """Margins and thresholds in small steps, from well before the route to well beyond it."""
    # In falls of the threshold, so that a step changes either by at most one.
    corners = [
        np.array([point.steps, math.log(max(point.threshold, 1e-6), THRESHOLD_FALL)])
        for point in route
    ]
    corners = [corners[0] - STEPS_BEFORE, *corners, corners[-1] + STEPS_AFTER]
    legs = [
        np.linspace(start, end, math.ceil((end - start).max()), endpoint=False)
        for start, end in pairwise(corners)
    ]
    steps, falls = np.concatenate(legs).T
    return steps, THRESHOLD_FALL**falls
