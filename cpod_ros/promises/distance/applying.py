"""From a frame's boxes to their calibrated distance bounds."""

from dataclasses import replace

import numpy as np

from cpod_ros.conformal.safety_boxes import SafetyBoxes
from cpod_ros.ground.bound import NEAREST_M, GroundBounds, wall_ends
from cpod_ros.ground.view import View
from cpod_ros.promises.base import BoxMargins
from cpod_ros.promises.distance.allowances import GroundModel, Ranges, allowances_of
from cpod_ros.promises.distance.cues import DepthCues, cues_of


def calibrated_bounds(
    model: GroundModel, boxes: SafetyBoxes, margins: BoxMargins, view: View
) -> GroundBounds:
    found, names = boxes.detections, margins.classes
    group = margins.groups_of(found)
    tolerance = np.array([model.tolerance_deg.get(name, np.nan) for name in names])[group]
    bounds = view.bounds(found.xyxy, boxes.xyxy, tolerance)
    for name, ranges in model.ranges.items():
        if (rows := group == names.index(name)).any():
            cues = cues_of(
                found[rows], view.lens, view.mount, ranges.typical_height, ranges.sliver_share
            )
            better = by_ranges(cues, ranges, bounds[rows], view.max_range)
            bounds.distance[rows], bounds.ends[rows] = better.distance, better.ends
    return bounds


def by_ranges(
    cues: DepthCues, ranges: Ranges, plain: GroundBounds, max_range: float
) -> GroundBounds:
    """For boxes of one class. Those of a group that has no allowance keep their `plain` bound."""
    allowances = allowances_of(ranges)
    table = np.array([(a.share, a.inward_m) if a else (None, None) for a in allowances], float)
    share, inward = table[cues.groups(ranges.edges)].T
    distance = np.where(np.isnan(share), plain.distance, share * cues.depth)
    is_dead_ahead = plain.is_open & (cues.clearance < 0)
    distance = np.where(is_dead_ahead, 0, distance).clip(NEAREST_M, max_range)
    # Something beside the road is near at one end and nearly ahead at the other. Its bearings
    # would put it on the road, so the wall's inner end has a bound of its own.
    # Labels of parked cars alone must not move it aside by more than its box allows.
    inner = np.minimum(cues.clearance - inward, cues.most_clearance)
    ends = wall_ends(distance, plain.bearings)
    outer = np.maximum((ends * cues.side[:, None]).max(axis=1), inner + NEAREST_M)
    moved = np.sort(np.column_stack([inner, outer]) * cues.side[:, None], axis=1)
    keeps_bearings = np.isnan(inward) | is_dead_ahead
    return replace(plain, distance=distance, ends=np.where(keeps_bearings[:, None], ends, moved))
