"""How often the distance bound held on labelled bags, and how close it came."""

from dataclasses import replace
from typing import Any

import numpy as np

from cpod_ros.conformal.estimates import TAIL, Outcomes
from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.verdict import judging_unit, unless_flattered
from cpod_ros.conformal.wording import range_names
from cpod_ros.core.boxes import Ints
from cpod_ros.core.positions import DEPTH_EDGES_M
from cpod_ros.ground.view import View
from cpod_ros.promises.base import BoxMargins
from cpod_ros.promises.distance.allowances import GroundModel, Ranges, allowances_of
from cpod_ros.promises.distance.applying import calibrated_bounds
from cpod_ros.promises.distance.cues import OTHER_HEIGHT_M, cues_of, group_names, labelled
from cpod_ros.promises.trials import Held, PromiseFigures, Trials


class DistanceFigures(PromiseFigures):
    """Its groups are as promised: by estimated range, and by how a box is cut off."""

    to_the_side: Held | None
    by_true_depth: dict[str, Held]
    held_to_the_side: float | None  # by unit

    def in_words(self) -> list[str]:
        lines = [
            f"Distance: {self.evidence.upper()}. {self.held_by_unit:.1%} "
            f"({self.interval[0]:.1%} to {self.interval[1]:.1%}) were no nearer than their "
            f"bound, which is typically {self.median_ratio:.0%} of the true distance."
        ]
        unsure = []
        for title, part in self.by_group.items():
            if part.evidence == "contradicted":
                lines.append(f"  CONTRADICTED for {title}: it held for {part.held_by_unit:.1%}.")
            elif part.evidence == "too little evidence":
                unsure.append(title)
        if unsure:
            lines.append(f"  Too few to judge by themselves: {'; '.join(unsure)}.")
        return lines

    def other_parts(self) -> dict[str, tuple[Held, bool]]:
        aside = {"to the side": (self.to_the_side, True)} if self.to_the_side else {}
        return aside | {f"truly {band}": (part, False) for band, part in self.by_true_depth.items()}


def judge_distances(
    model: GroundModel, evidence: Evidence, margins: BoxMargins, name: str, is_held_out: bool
) -> tuple[DistanceFigures, Trials] | None:
    """By the class's matched objects that have a true depth."""
    assert evidence.positions
    pairs = evidence.of_class(name).above(margins.rules[name].score_threshold).pairs()
    ranges, view = model.ranges.get(name), View(model.lens, model.mount)
    edges, height = (ranges.edges, ranges.typical_height) if ranges else ([], OTHER_HEIGHT_M)
    cues = cues_of(pairs.detections, view.lens, view.mount, height)
    depth, clearance = labelled(evidence.positions[pairs.truth_row], cues.side, view.mount)
    if not (has_depth := np.isfinite(depth)).any():
        return None
    bounds = calibrated_bounds(model, margins.apply(pairs.detections), margins, view)
    ratio, owner = bounds.distance / depth, pairs.owner if margins.method.by_object else None
    outcomes = Outcomes((ratio <= 1).astype(float), pairs.frame, owner)
    unit = judging_unit(margins.method, evidence.frames)
    ahead = Trials(outcomes, ratio, evidence.frames, unit, model.alpha)
    inner = (bounds.ends * cues.side[:, None]).min(axis=1)
    aside = replace(ahead, outcomes=replace(outcomes, held=(inner <= clearance).astype(float)))
    has_width = np.isfinite(clearance)

    def by(group: Ints, names: list[str]) -> dict[str, Held]:
        parts = {title: has_depth & (group == index) for index, title in enumerate(names)}
        return {title: ahead[rows].held() for title, rows in parts.items() if rows.any()}

    by_group, promised = by(cues.groups(edges), group_names(edges)), _promised_groups(ranges)
    to_the_side = aside[has_width].held() if has_width.any() else None
    parts = [by_group[title] for title in promised if title in by_group]
    if to_the_side and ranges and ranges.bounds_the_side:
        parts.append(to_the_side)
    figures = DistanceFigures(
        **_with_verdict_of(parts, ahead[has_depth].held(), is_held_out),
        target=1 - model.alpha,
        promised_groups=promised,
        by_group=by_group,
        to_the_side=to_the_side,
        by_true_depth=by(
            np.searchsorted(DEPTH_EDGES_M, depth, "right"), range_names(DEPTH_EDGES_M)
        ),
        held_to_the_side=to_the_side.held_by_unit if to_the_side else None,
    )
    return figures, ahead[has_depth]


def _promised_groups(ranges: Ranges | None) -> list[str]:
    if not ranges:
        return group_names([])[:1]
    groups = zip(group_names(ranges.edges), allowances_of(ranges), strict=True)
    return [title for title, allowance in groups if allowance]


def _with_verdict_of(parts: list[Held], whole: Held, is_held_out: bool) -> dict[str, Any]:
    p_value = min([1.0, *(part.p_value * len(parts) for part in parts)])
    evidence = "contradicted" if p_value < TAIL else unless_flattered(whole.evidence, is_held_out)
    return dict(whole) | {"p_value": p_value, "evidence": evidence}
