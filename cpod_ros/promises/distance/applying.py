"""From a frame's boxes to their calibrated distance bounds."""

from dataclasses import replace

import numpy as np

from cpod_ros.conformal.safety_boxes import SafetyBoxes
from cpod_ros.core.boxes import Detections, Floats
from cpod_ros.ground.bound import NEAREST_M, GroundBounds, wall_ends
from cpod_ros.ground.sizes import ANY_SIZE, Spans, nearer_where_hidden, size_table, walls_below_view
from cpod_ros.ground.view import View, foreseen
from cpod_ros.promises.base import BoxMargins
from cpod_ros.promises.distance.allowances import (
    Allowance,
    DepthShares,
    GroundModel,
    Ranges,
    allowances_of,
)
from cpod_ros.promises.distance.cues import DepthCues, cues_for, group_names
from cpod_ros.promises.distance.live_depth import measured_bands

BESIDE_M = 1.0  # from the camera's heading
FAR_NEARER = 0.7  # than the camera's estimate, which then says nothing of the side either


def calibrated_bounds(
    model: GroundModel,
    boxes: SafetyBoxes,
    margins: BoxMargins,
    view: View,
    measured: Floats | None = None,
) -> GroundBounds:
    """`measured` is each box's reading, for a frame that has a depth image."""
    found, names = boxes.detections, margins.classes
    group = margins.groups_of(found)
    tolerance = np.array([model.tolerance_deg.get(name, np.nan) for name in names])[group]
    bounds, is_plain = view.bounds(found.xyxy, boxes.xyxy, tolerance), np.ones(len(found), bool)
    depth_shares = model.live_depth.classes if model.live_depth else {}
    for name, ranges in model.ranges.items():
        if (rows := group == names.index(name)).any():
            own = found[rows]
            cues = cues_for(own, view.lens, view.mount, ranges)
            better = _by_camera(own, cues, ranges, bounds[rows], view)
            if measured is not None and name in depth_shares:
                better = _by_depth(measured[rows], cues, ranges, depth_shares[name], better, view)
            bounds[rows], is_plain[rows] = better, False
    if is_plain.any():
        bounds[is_plain] = view.nearer_where_hidden(bounds[is_plain], found[is_plain], ANY_SIZE)
    return bounds


def uncovered_without_depth(
    model: GroundModel, found: Detections, margins: BoxMargins, view: View
) -> str:
    """The first box for which live depth is calibrated and the camera alone is not, or nothing."""
    group = margins.groups_of(found)
    for name, shares in model.live_depth.classes.items() if model.live_depth else ():
        ranges, own = model.ranges[name], found[group == margins.classes.index(name)]
        cues = cues_for(own, view.lens, view.mount, ranges)
        groups, bands = cues.groups(ranges.edges), measured_bands(cues.depth, cues.depth)
        for camera_group, band in zip(groups.tolist(), bands.tolist(), strict=True):
            if shares.measured[band] and not allowances_of(ranges)[camera_group]:
                return f"a {name} ({group_names(ranges.edges)[camera_group]})"
    return ""


def _by_camera(
    found: Detections, cues: DepthCues, ranges: Ranges, plain: GroundBounds, view: View
) -> GroundBounds:
    """The rules for hidden feet and the image's bottom only bring a calibrated bound nearer."""
    if not ranges.size:
        bounds = _by_ranges(cues, ranges, plain, view.max_range)
        return view.nearer_where_hidden(bounds, found, ANY_SIZE)
    sizes = size_table([ranges.size]).repeat(len(found), axis=0)
    furthest, was_open = np.full(len(found), view.max_range), plain.is_open
    if was_open.any():
        spans = Spans.of(foreseen(found), view.lens, view.mount)
        # A parked car's box is as wide as its whole side, which would put it much too near.
        has_allowance = np.isfinite(_table(allowances_of(ranges))[cues.groups(ranges.edges), 0])
        is_beside = has_allowance & (cues.clearance > BESIDE_M)
        plain = walls_below_view(
            plain, spans, np.where(is_beside[:, None], np.nan, sizes), view.mount
        )
        furthest = np.where(was_open & ~plain.is_open, plain.distance, furthest)
    bounds = _by_ranges(cues, ranges, plain, furthest)
    spans = Spans.of(found.xyxy, view.lens, view.mount)
    return nearer_where_hidden(bounds, spans, sizes, view.mount)


def _by_ranges(
    cues: DepthCues, ranges: Ranges, plain: GroundBounds, furthest: Floats | float
) -> GroundBounds:
    """For boxes of one class. Those of a group that has no allowance keep their `plain` bound."""
    share, inward = _table(allowances_of(ranges))[cues.groups(ranges.edges)].T
    distance = np.where(np.isnan(share), plain.distance, share * cues.depth)
    is_dead_ahead = plain.is_open & (cues.clearance < 0)
    distance = np.where(is_dead_ahead, 0, distance).clip(NEAREST_M, furthest)
    # Something beside the road is near at one end and nearly ahead at the other. Its bearings
    # would put it on the road, so the wall's inner end has a bound of its own.
    # Labels of parked cars alone must not move it aside by more than its box allows.
    inner = np.minimum(cues.clearance - inward, cues.most_clearance)
    ends = wall_ends(distance, plain.bearings)
    outer = np.maximum((ends * cues.side[:, None]).max(axis=1), inner + NEAREST_M)
    moved = np.sort(np.column_stack([inner, outer]) * cues.side[:, None], axis=1)
    keeps_bearings = np.isnan(inward) | is_dead_ahead
    return replace(plain, distance=distance, ends=np.where(keeps_bearings[:, None], ends, moved))


def _by_depth(
    measured: Floats,
    cues: DepthCues,
    ranges: Ranges,
    shares: DepthShares,
    bounds: GroundBounds,
    view: View,
) -> GroundBounds:
    """The wall's inner end comes no further from the heading, so the side's promise stays."""
    band, group = measured_bands(measured, cues.depth), cues.groups(ranges.edges)
    in_hole = np.where(band < 0, _table(shares.holes)[group, 0] * cues.depth, np.nan)
    by_reading = np.where(band < 0, np.nan, _table(shares.measured)[band, 0] * measured)
    is_read = np.isfinite(by_reading)
    distance = np.where(is_read, by_reading, np.fmin(bounds.distance, in_hole))
    distance = distance.clip(NEAREST_M, view.max_range)
    moved = bounds.moved(distance != bounds.distance, distance)
    # Of a box beside the heading, a calibrated inner end is better than its bearing.
    is_beside = np.isfinite(_table(allowances_of(ranges))[group, 1]) & (cues.clearance > 0)
    keeps_inner = is_beside & ~(measured < FAR_NEARER * cues.depth)
    rows, inner = np.flatnonzero(keeps_inner), (cues.side[keeps_inner] < 0).astype(int)
    moved.ends[rows, inner] = bounds.ends[rows, inner]
    return replace(moved, ends=np.sort(moved.ends, axis=1), is_open=bounds.is_open & ~is_read)


def _table(allowances: list[Allowance | None]) -> Floats:
    """A row for each: its share and what it takes off the side, or NaN."""
    return np.array([(a.share, a.inward_m) if a else (None, None) for a in allowances], float)
