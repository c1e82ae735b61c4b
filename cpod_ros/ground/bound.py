"""The nearest that an object can be. Roads slope and cars pitch, so flat ground is no bound."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cpod_ros.core.boxes import Bools, Floats
from cpod_ros.core.camera import Lens, Mount, outline_angles, reaches_lower_edge
from cpod_ros.promises.distance.allowances import Ranges
from cpod_ros.promises.distance.cues import DepthCues, allowances_of, ends_below_view

NEAREST_M = 0.1  # at the camera itself a wall would have no bearing
MAX_BEARING = math.radians(85)


@dataclass(frozen=True)
class GroundBounds:
    """Each object lies at least `distance` ahead of the camera, between its two bearings."""

    distance: Floats
    bearings: Floats  # radians from the camera's heading, right then left
    ends: Floats  # of a wall at that distance: metres to the left of the heading, right then left
    # The image shows no lower end. The bound then rests on how near such objects came in the
    # calibration, and does not fall if a vehicle drives on towards this one.
    is_open: Bools

    def __getitem__(self, rows: Bools) -> "GroundBounds":
        return GroundBounds(
            self.distance[rows], self.bearings[rows], self.ends[rows], self.is_open[rows]
        )

    def followed_by(self, more: "GroundBounds") -> "GroundBounds":
        columns = zip(vars(self).values(), vars(more).values(), strict=True)
        return GroundBounds(*(np.concatenate(pair) for pair in columns))


def bound(
    detected: Floats,
    safety: Floats,
    lens: Lens,
    mount: Mount,
    calibrated_deg: Floats,
    assumed_deg: float,
    max_range: float,
) -> GroundBounds:
    """`calibrated_deg` is each box's tolerance, or NaN where `assumed_deg` has to do.

    The calibrated one counts from the detected box, so that it holds for any α of the margins.
    """
    steepest, bearings = outline_angles(safety, lens, mount)
    calibrated = outline_angles(detected, lens, mount)[0] + np.radians(calibrated_deg)
    angle = np.where(
        np.isnan(calibrated), steepest + math.radians(assumed_deg), np.fmax(steepest, calibrated)
    )
    # At or above the horizon the ray never meets the ground.
    farthest = math.atan2(mount.height, max_range)
    distance = np.maximum(mount.height / np.tan(angle.clip(farthest, np.pi / 2)), NEAREST_M)
    # The detector often ends a near object's box short of the edge. Its safety box does not.
    is_open = ends_below_view(detected, lens, mount) | reaches_lower_edge(safety, lens, mount, 1)
    return GroundBounds(distance, bearings, _ends(distance, bearings), is_open)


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
    ends = _ends(distance, plain.bearings)
    outer = np.maximum((ends * cues.side[:, None]).max(axis=1), inner + NEAREST_M)
    moved = np.sort(np.column_stack([inner, outer]) * cues.side[:, None], axis=1)
    keeps_bearings = np.isnan(inward) | is_dead_ahead
    return replace(plain, distance=distance, ends=np.where(keeps_bearings[:, None], ends, moved))


def _ends(distance: Floats, bearings: Floats) -> Floats:
    return np.asarray(distance[:, None] * np.tan(bearings.clip(-MAX_BEARING, MAX_BEARING)))
