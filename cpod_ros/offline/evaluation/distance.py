"""How often the distance bound held on labelled bags, and how close it came."""

import numpy as np

from cpod_ros.boxes import Bools, Ints
from cpod_ros.conformal.estimates import Outcomes, estimate
from cpod_ros.conformal.margins import Margins
from cpod_ros.conformal.verdict import judge, judging_unit
from cpod_ros.ground.cues import OTHER_HEIGHT_M, cues_of, group_names, labelled, range_names
from cpod_ros.ground.rangefinder import View
from cpod_ros.offline.dataset import Dataset
from cpod_ros.offline.evaluation.figures import Bound, Distance

TRUE_EDGES_M = [5.0, 10.0, 20.0, 40.0]


def distance_figures(data: Dataset, margins: Margins, name: str) -> Distance | None:
    model, frames = margins.contents.ground, data.evidence.frames
    if model is None or name not in model.tolerance_deg:
        return None
    pairs = data.evidence.of_class(name).above(margins.rules[name].score_threshold).pairs()
    ranges, camera = model.ranges.get(name), (model.lens, model.mount)
    cues = cues_of(pairs.detections, *camera, ranges.typical_height if ranges else OTHER_HEIGHT_M)
    depth, clearance = labelled(data.positions()[pairs.truth_row], cues.side, model.mount)
    if not (is_known := np.isfinite(depth)).any():
        return None
    bounds = View(*camera, margins, model).bounds(margins.apply(pairs.detections))
    unit, ratio = judging_unit(margins.contents.method, frames), bounds.distance / depth

    def by_unit(held: Bools, rows: Bools) -> float | None:
        found = estimate(Outcomes(held.astype(float), pairs.frame)[rows], frames, unit)
        return found.value if found else None

    def bound_of(rows: Bools) -> Bound:
        held = Outcomes((ratio <= 1).astype(float), pairs.frame)[rows]
        judged = judge({"": held}, frames, unit, model.alpha)
        return Bound(
            interval=judged.interval,
            evidence=judged.verdict,
            samples=int(rows.sum()),
            held=float(np.mean(ratio[rows] <= 1)),
            held_by_unit=by_unit(ratio <= 1, rows) or 0.0,
            median_ratio=float(np.median(ratio[rows])),
        )

    def by(group: Ints, names: list[str]) -> dict[str, Bound]:
        parts = {title: is_known & (group == index) for index, title in enumerate(names)}
        return {title: bound_of(rows) for title, rows in parts.items() if rows.any()}

    edges, inner = ranges.edges if ranges else [], (bounds.ends * cues.side[:, None]).min(axis=1)
    return Distance(
        **dict(bound_of(is_known)),
        by_group=by(cues.groups(edges), group_names(edges)),
        by_true_depth=by(np.searchsorted(TRUE_EDGES_M, depth, "right"), range_names(TRUE_EDGES_M)),
        held_to_the_side=by_unit(inner <= clearance, np.isfinite(clearance)),
    )
