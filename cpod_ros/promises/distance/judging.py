"""How often the distance bound held on labelled bags, and how close it came."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cpod_ros.conformal.estimates import TAIL, Outcomes
from cpod_ros.conformal.evidence import FrameTable
from cpod_ros.conformal.units import Unit
from cpod_ros.conformal.verdict import FAVOURABLE, judge, judging_unit
from cpod_ros.core.boxes import Bools, Floats, Ints
from cpod_ros.dataset.dataset import Dataset
from cpod_ros.evaluation.figures import Bound, Distance
from cpod_ros.margins.margins import Margins
from cpod_ros.promises.distance.allowances import Ranges
from cpod_ros.promises.distance.cues import (
    OTHER_HEIGHT_M,
    allowances_of,
    cues_of,
    group_names,
    labelled,
    range_names,
)
from cpod_ros.step.rangefinder import View

TRUE_EDGES_M = [5.0, 10.0, 20.0, 40.0]


@dataclass(frozen=True)
class Bounds:
    """A row for each of one class's matched objects that has a true depth."""

    frame: Ints
    owner: Ints | None
    depth: Floats
    ratio: Floats  # of the bound to the depth
    group: Ints
    to_the_side: Floats  # 1 where the wall's inner end held; NaN where the labels cannot tell
    ranges: Ranges | None
    frames: FrameTable
    unit: Unit
    alpha: float
    calibration_units: int

    @property
    def held(self) -> Outcomes:
        return Outcomes((self.ratio <= 1).astype(float), self.frame, self.owner)

    def figures(self, is_held_out: bool) -> Distance:
        edges = self.ranges.edges if self.ranges else []
        names, is_known = group_names(edges), np.isfinite(self.to_the_side)
        allowances = allowances_of(self.ranges) if self.ranges else []
        promised = [title for title, own in zip(names, allowances, strict=False) if own] or names[
            :1
        ]
        by_group, whole = self._by(self.group, names), self._bound(self.held, self.depth > 0)
        aside = Outcomes(self.to_the_side, self.frame, self.owner)
        to_the_side = self._bound(aside, is_known) if is_known.any() else None
        parts = [by_group[title] for title in promised if title in by_group]
        if to_the_side and allowances and all(a.inward_m is not None for a in allowances if a):
            parts.append(to_the_side)
        p_value = min([1.0, *(part.p_value * len(parts) for part in parts)])
        is_flattered = whole.evidence in FAVOURABLE and not is_held_out
        evidence = "too little evidence" if is_flattered else whole.evidence
        verdict: dict[str, Any] = {
            "p_value": p_value,
            "evidence": "contradicted" if p_value < TAIL else evidence,
        }
        depth_band = np.searchsorted(TRUE_EDGES_M, self.depth, "right")
        return Distance(
            **dict(whole) | verdict,
            target=1 - self.alpha,
            promised_groups=promised,
            to_the_side=to_the_side,
            by_group=by_group,
            by_true_depth=self._by(depth_band, range_names(TRUE_EDGES_M)),
            held_to_the_side=to_the_side.held_by_unit if to_the_side else None,
        )

    def _by(self, group: Ints, names: list[str]) -> dict[str, Bound]:
        parts = {title: group == index for index, title in enumerate(names)}
        return {title: self._bound(self.held, rows) for title, rows in parts.items() if rows.any()}

    def _bound(self, outcomes: Outcomes, rows: Bools) -> Bound:
        held = outcomes[rows]
        judged = judge({"": held}, self.frames, self.unit, self.alpha)
        return Bound(
            interval=judged.interval,
            evidence=judged.verdict,
            p_value=judged.p_value,
            samples=len(held),
            held=float(held.held.mean()),
            held_by_unit=judged.found.value if judged.found else 0.0,
            median_ratio=float(np.median(self.ratio[rows])),
        )


def bounds_of(data: Dataset, margins: Margins, name: str) -> Bounds | None:
    model, frames = margins.contents.ground, data.evidence.frames
    if model is None or name not in model.tolerance_deg:
        return None
    pairs = data.evidence.of_class(name).above(margins.rules[name].score_threshold).pairs()
    ranges, camera = model.ranges.get(name), (model.lens, model.mount)
    cues = cues_of(pairs.detections, *camera, ranges.typical_height if ranges else OTHER_HEIGHT_M)
    depth, clearance = labelled(data.positions()[pairs.truth_row], cues.side, model.mount)
    if not (known := np.isfinite(depth)).any():
        return None
    bounds = View(*camera, margins, model).bounds(margins.apply(pairs.detections))
    inner = (bounds.ends * cues.side[:, None]).min(axis=1)
    by_object = margins.contents.method.by_object
    return Bounds(
        frame=pairs.frame[known],
        owner=pairs.owner[known] if pairs.owner is not None and by_object else None,
        depth=depth[known],
        ratio=(bounds.distance / depth)[known],
        group=cues.groups(ranges.edges if ranges else [])[known],
        to_the_side=np.where(np.isfinite(clearance), inner <= clearance, np.nan)[known],
        ranges=ranges,
        frames=frames,
        unit=judging_unit(margins.contents.method, frames),
        alpha=model.alpha,
        calibration_units=margins.contents.classes[name].units,
    )
