"""Calibrate one class's distances, for each range band and each kind of cut-off box by itself."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cpod_ros.conformal.evidence import FrameTable, Pairs
from cpod_ros.conformal.levels.samples import Samples, round_up
from cpod_ros.conformal.options import Options
from cpod_ros.conformal.unit_search import UnitSearch, units_to_try
from cpod_ros.conformal.units import Unit
from cpod_ros.core.boxes import Bools, Floats
from cpod_ros.core.camera import Lens, Mount
from cpod_ros.core.positions import Positions
from cpod_ros.promises.distance.allowances import CUT_OFFS, Allowance, Ranges, allowances_of
from cpod_ros.promises.distance.cues import (
    OTHER_HEIGHT_M,
    SLIVER_SHARE,
    TYPICAL_HEIGHTS_M,
    cues_of,
    labelled,
)

EDGES_M = (10.0, 20.0, 40.0)
# Cut-off objects without a position are the nearest ones, so a bound without them would be wrong.
MIN_LABELLED_AS_OFTEN = 0.9


@dataclass(frozen=True)
class RangeFitting:
    frames: FrameTable
    options: Options
    unit: Unit
    is_exact: bool  # with that unit
    alpha: float
    lens: Lens
    mount: Mount
    typical_height: float | None = None  # for all the classes, where the node cannot tell them


class Limit(NamedTuple):
    error: float  # infinite where the labels are too few
    confidence: float | None


class Errors:
    """By how much the estimates for some pairs are too far: ahead, and to the side."""

    def __init__(
        self, pairs: Pairs, positions: Positions, height: float, request: RangeFitting
    ) -> None:
        self._pairs, self._request = pairs, request
        self.cues = cues_of(pairs.detections, request.lens, request.mount, height, SLIVER_SHARE)
        depth, clearance = labelled(positions[pairs.truth_row], self.cues.side, request.mount)
        self._ahead, self._aside = np.log(self.cues.depth / depth), self.cues.clearance - clearance

    def limits(self, edges: list[float], group: int, unit: Unit) -> tuple[Limit, Limit]:
        """Ahead, and to the side."""
        own, is_cut_off = self.cues.groups(edges) == group, group > len(edges)
        return (
            self._limit(self._ahead, own, is_cut_off, unit),
            self._limit(self._aside, own, is_cut_off, unit),
        )

    def _limit(self, errors: Floats, own: Bools, is_cut_off: bool, unit: Unit) -> Limit:
        request, is_known = self._request, np.isfinite(errors)
        rows = own & is_known
        enough = MIN_LABELLED_AS_OFTEN * is_known.mean() * own.sum() if is_cut_off else 0
        samples = Samples(errors[:, None], self._pairs.frame, 0.0, owner=self._pairs.owner)[rows]
        search = UnitSearch(samples, request.frames, request.options)
        required = request.options.required_confidence
        if rows.sum() < max(enough, 1) or not search.serves(unit, request.alpha, required):
            return Limit(math.inf, None)
        is_exact = request.is_exact and unit == request.unit
        confidence = search.confidence(unit, request.alpha, is_exact)
        return Limit(round_up(search.limits(unit, request.alpha, confidence)[0]), confidence)


def fit_ranges(
    name: str, by_threshold: list[Pairs], positions: Positions, request: RangeFitting
) -> Ranges | None:
    """None if no group has enough labels.

    Small groups are never joined: a sample that is joined for its lack of far objects is unlike
    new data, and the bound would hold a little less often than promised.
    """
    height = request.typical_height or TYPICAL_HEIGHTS_M.get(name, OTHER_HEIGHT_M)
    edges = list(EDGES_M)
    errors = [Errors(pairs, positions, height, request) for pairs in by_threshold]
    units = units_to_try(request.frames, request.options)

    def allowance(group: int) -> Allowance | None:
        for unit in units[units.index(request.unit) :]:
            limits = [each.limits(edges, group, unit) for each in errors]
            ahead, aside = (max(each.error for each in own) for own in zip(*limits, strict=True))
            if math.isfinite(ahead):
                found = [each for pair in limits for each in pair if math.isfinite(each.error)]
                return Allowance(
                    share=math.exp(-ahead),
                    inward_m=None if math.isinf(aside) else aside,
                    by_a_weaker_unit=unit != request.unit,
                    lacks_confidence=not all(each.confidence for each in found),
                )
        return None

    bands = [allowance(band) for band in range(len(edges) + 1)]
    tried = {where: allowance(group) for group, where in enumerate(CUT_OFFS, len(bands))}
    cut_off = {where: own for where, own in tried.items() if own}
    ranges = Ranges(
        typical_height=height, sliver_share=SLIVER_SHARE, edges=edges, bands=bands, cut_off=cut_off
    )
    return ranges if cut_off or any(bands) else None


def nearest_of(all_ranges: list[Ranges | None]) -> Ranges | None:
    """Ranges that hold for each of several classes with one typical height."""
    known = [ranges for ranges in all_ranges if ranges]
    if len(known) < len(all_ranges):
        return None
    *bands, side, top_or_bottom, corner = map(_nearest, *map(allowances_of, known))
    cut_off = dict(zip(CUT_OFFS, (side, top_or_bottom, corner), strict=True))
    kept = {where: own for where, own in cut_off.items() if own}
    nearest = known[0].model_copy(update={"bands": bands, "cut_off": kept})
    return nearest if kept or any(bands) else None


def _nearest(*allowances: Allowance | None) -> Allowance | None:
    known = [each for each in allowances if each]
    if len(known) < len(allowances):
        return None
    inward = [each.inward_m for each in known if each.inward_m is not None]
    return Allowance(
        share=min(each.share for each in known),
        inward_m=max(inward) if len(inward) == len(known) else None,
        by_a_weaker_unit=any(each.by_a_weaker_unit for each in known),
        lacks_confidence=any(each.lacks_confidence for each in known),
    )
