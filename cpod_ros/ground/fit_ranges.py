"""Calibrate one class's distances, for each range band and each kind of cut-off box by itself."""

import math
from dataclasses import dataclass

import numpy as np

from cpod_ros.boxes import Floats
from cpod_ros.camera import Lens, Mount
from cpod_ros.conformal.calibration.ladder import Ladder, units_to_try
from cpod_ros.conformal.evidence import FrameTable, Pairs
from cpod_ros.conformal.file.ground_model import Allowance, Ranges
from cpod_ros.conformal.levels.samples import Samples, round_up
from cpod_ros.conformal.options import Options
from cpod_ros.conformal.units import Unit
from cpod_ros.ground.cues import (
    CUT_OFFS,
    OTHER_HEIGHT_M,
    TYPICAL_HEIGHTS_M,
    allowances_of,
    cues_of,
    labelled,
)

EDGES_M = (10.0, 20.0, 40.0)
# Cut-off objects without a position are the nearest ones, so a bound without them would be wrong.
MIN_LABELLED_AS_OFTEN = 0.9


@dataclass(frozen=True)
class Request:
    frames: FrameTable
    options: Options
    unit: Unit
    alpha: float
    lens: Lens
    mount: Mount
    typical_height: float | None = None  # for all the classes, where the node cannot tell them


class Errors:
    """By how much the estimates for some pairs are too far: ahead, and to the side."""

    def __init__(self, pairs: Pairs, positions: Floats, height: float, request: Request) -> None:
        self._frame, self._request = pairs.frame, request
        self.cues = cues_of(pairs.detections, request.lens, request.mount, height)
        depth, clearance = labelled(positions[pairs.truth_row], self.cues.side, request.mount)
        self._ahead, self._aside = np.log(self.cues.depth / depth), self.cues.clearance - clearance

    def limits(self, edges: list[float], group: int, unit: Unit) -> tuple[float, float]:
        """Each is infinite where the group has too few labels."""
        own, request, limits = self.cues.groups(edges) == group, self._request, []
        for errors in (self._ahead, self._aside):
            is_known = np.isfinite(errors)
            rows = own & is_known
            enough = MIN_LABELLED_AS_OFTEN * is_known.mean() * own.sum() * (group > len(edges))
            samples = Samples(errors[rows, None], self._frame[rows], 0.0)
            ladder, how = (
                Ladder(samples, request.frames, request.options),
                (unit, request.alpha, None),
            )
            serves = rows.sum() >= max(enough, 1) and ladder.serves(*how)
            limits.append(round_up(ladder.limits(*how)[0]) if serves else math.inf)
        return limits[0], limits[1]


def fit_ranges(
    name: str, by_threshold: list[Pairs], positions: Floats, request: Request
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
            ahead, aside = np.max(limits, axis=0).tolist()
            if math.isfinite(ahead):
                inward, is_weaker = None if math.isinf(aside) else aside, unit != request.unit
                return Allowance(
                    share=math.exp(-ahead), inward_m=inward, by_a_weaker_unit=is_weaker
                )
        return None

    bands = [allowance(band) for band in range(len(edges) + 1)]
    tried = {where: allowance(group) for group, where in enumerate(CUT_OFFS, len(bands))}
    cut_off = {where: own for where, own in tried.items() if own}
    ranges = Ranges(typical_height=height, edges=edges, bands=bands, cut_off=cut_off)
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
    )
