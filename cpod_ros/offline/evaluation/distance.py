"""How often the distance bound held on labelled bags, and how close it came."""

import numpy as np

from cpod_ros.conformal.estimates import Outcomes, estimate
from cpod_ros.conformal.margins import Margins
from cpod_ros.conformal.verdict import judging_unit
from cpod_ros.ground.bound import bound
from cpod_ros.offline.dataset import Dataset
from cpod_ros.offline.evaluation.figures import Distance


def distance_figures(data: Dataset, margins: Margins, name: str) -> Distance | None:
    model = margins.contents.ground
    if model is None or name not in model.tolerance_deg:
        return None
    pairs = data.evidence.of_class(name).above(margins.rules[name].score_threshold).pairs()
    positions = data.positions()[pairs.truth_row]
    detected = pairs.detections[positions[:, 2] > 0]
    if not len(detected):
        return None
    depth = model.mount.levelled(positions[positions[:, 2] > 0])[:, 0]
    tolerance = np.full(len(detected), model.tolerance_deg[name])
    safety = margins.apply(detected).xyxy
    nearest = bound(detected.xyxy, safety, model.lens, model.mount, tolerance, 0, np.inf).distance
    held = Outcomes((nearest <= depth).astype(float), pairs.frame[positions[:, 2] > 0])
    frames = data.evidence.frames
    by_unit = estimate(held, frames, judging_unit(margins.contents.method, frames))
    return Distance(
        samples=len(depth),
        held=float(held.held.mean()),
        held_by_unit=by_unit.value if by_unit else 0.0,
        median_ratio=float(np.median(nearest / depth)),
    )
