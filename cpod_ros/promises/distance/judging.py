"""How often the distance bound held on labelled bags, and how close it came."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from cpod_ros.conformal.estimates import TAIL, Outcomes
from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.verdict import judging_unit, unless_flattered
from cpod_ros.conformal.wording import range_names
from cpod_ros.core.boxes import Floats, Ints
from cpod_ros.core.camera import Mount
from cpod_ros.core.positions import DEPTH_EDGES_M
from cpod_ros.ground.bound import GroundBounds
from cpod_ros.ground.sizes import ANY_SIZE
from cpod_ros.ground.view import View
from cpod_ros.promises.base import BoxMargins
from cpod_ros.promises.distance.allowances import (
    MEASURED_EDGES_M,
    GroundModel,
    Ranges,
    allowances_of,
)
from cpod_ros.promises.distance.applying import calibrated_bounds
from cpod_ros.promises.distance.cues import cues_of, group_names, labelled
from cpod_ros.promises.distance.fit_ranges import readings_of
from cpod_ros.promises.distance.live_depth import measured_bands
from cpod_ros.promises.distance.mounts import by_mount, mounts_of
from cpod_ros.promises.trials import Held, PromiseFigures, Trials


class DistanceFigures(PromiseFigures):
    """Its groups are as promised: by estimated range, and by how a box is cut off."""

    to_the_side: Held | None
    by_true_depth: dict[str, Held]
    held_to_the_side: float | None  # by unit
    with_depth: dict[str, Held] = Field(default_factory=dict)  # by the measured distance

    def in_words(self) -> list[str]:
        lines = [
            f"Distance: {self.evidence.upper()}. {self.held_by_unit:.1%} "
            f"({self.interval[0]:.1%} to {self.interval[1]:.1%}) were no nearer than their "
            f"bound, which is typically {self.median_ratio:.0%} of the true distance."
        ]
        lines += [
            f"  With live depth, {title}: {part.held_by_unit:.1%} held, at {part.median_ratio:.0%} "
            "of the true distance."
            for title, part in self.with_depth.items()
        ]
        unsure = []
        for title, part in (self.by_group | self.with_depth).items():
            if part.evidence == "contradicted":
                lines.append(f"  CONTRADICTED for {title}: it held for {part.held_by_unit:.1%}.")
            elif part.evidence == "too little evidence":
                unsure.append(title)
        if unsure:
            lines.append(f"  Too few to judge by themselves: {'; '.join(unsure)}.")
        return lines

    def other_parts(self) -> dict[str, tuple[Held, bool]]:
        aside = {"to the side": (self.to_the_side, True)} if self.to_the_side else {}
        aside |= {f"with depth: {title}": (part, True) for title, part in self.with_depth.items()}
        return aside | {f"truly {band}": (part, False) for band, part in self.by_true_depth.items()}


def judge_distances(
    model: GroundModel, evidence: Evidence, margins: BoxMargins, name: str, is_held_out: bool
) -> tuple[DistanceFigures, Trials] | None:
    """By the class's matched objects that have a true depth."""
    assert evidence.positions
    data = evidence.of_class(name).above(margins.rules[name].score_threshold)
    pairs, ranges = data.pairs(), model.ranges.get(name)
    found, mounts = pairs.detections, mounts_of(evidence, model.mount)[pairs.frame]
    edges, height = (ranges.edges, ranges.typical_height) if ranges else ([], ANY_SIZE.height)
    size = ranges.size if ranges else None
    cues = by_mount(
        mounts, lambda mount, rows: cues_of(found[rows], model.lens, mount, height, size=size)
    )
    depth, clearance = labelled(evidence.positions[pairs.truth_row], cues.side)
    if not (has_depth := np.isfinite(depth)).any():
        return None

    def bounds_with(measured: Floats | None) -> GroundBounds:
        def at(mount: Mount, rows: Ints) -> GroundBounds:
            boxes, own = margins.apply(found[rows]), None if measured is None else measured[rows]
            return calibrated_bounds(model, boxes, margins, View(model.lens, mount), own)

        return by_mount(mounts, at)

    bounds = bounds_with(None)
    ratio, owner = bounds.distance / depth, pairs.owner if margins.method.by_object else None
    outcomes = Outcomes((ratio <= 1).astype(float), pairs.frame, owner)
    unit = judging_unit(margins.method, evidence.frames)
    ahead = Trials(outcomes, ratio, evidence.frames, unit, model.alpha)
    inner = (bounds.ends * cues.side[:, None]).min(axis=1)
    aside = replace(ahead, outcomes=replace(outcomes, held=(inner <= clearance).astype(float)))
    has_width = np.isfinite(clearance)

    def by(group: Ints, names: list[str], trials: Trials = ahead) -> dict[str, Held]:
        parts = {title: has_depth & (group == index) for index, title in enumerate(names)}
        return {title: trials[rows].held() for title, rows in parts.items() if rows.any()}

    by_group, promised = by(cues.groups(edges), group_names(edges)), _promised_groups(ranges)
    to_the_side = aside[has_width].held() if has_width.any() else None
    parts = [by_group[title] for title in promised if title in by_group]
    if to_the_side and ranges and ranges.bounds_the_side:
        parts.append(to_the_side)
    with_depth = {}
    measured, has_image = readings_of(data)
    if model.live_depth and name in model.live_depth.classes and has_image.any():
        live = bounds_with(measured).distance / depth
        trials = replace(
            ahead, outcomes=replace(outcomes, held=(live <= 1).astype(float)), ratio=live
        )
        group = np.where(has_image, measured_bands(measured, cues.depth) + 1, -1)
        titles = ["no reading", *(f"read at {band}" for band in range_names(MEASURED_EDGES_M))]
        parts += (with_depth := by(group, titles, trials)).values()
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
        with_depth=with_depth,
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
