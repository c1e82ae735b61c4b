"""Whether the promise held for each thing that it is about."""

import numpy as np

from cpod_ros.boxes import SIDES, Floats, Ints, heights
from cpod_ros.conformal.cover import is_covered
from cpod_ros.conformal.estimates import Outcomes
from cpod_ros.conformal.evidence import ClassEvidence, FrameTable
from cpod_ros.conformal.file.schema import Method
from cpod_ros.conformal.levels.samples import image_scores, risk_targets
from cpod_ros.conformal.margins import Margins
from cpod_ros.conformal.promise import band_names
from cpod_ros.conformal.scores.scales import side_scores
from cpod_ros.conformal.units import Unit


def outcomes_of(data: ClassEvidence, margins: Margins) -> dict[str, Outcomes]:
    """For each size band and side that is promised alone, by its name; or all under "".

    `data` holds only the detections that pass the margins' threshold.
    """
    contents, method = margins.contents, margins.contents.method
    if method.level in ("image", "risk"):
        targets, frame = risk_targets(data, method.loss, method.seed + 1)
        safety = margins.apply(data.detections).xyxy
        covered = is_covered(targets, frame, safety, data.detection_frame)
        return {"": frame_outcomes(covered, frame, method.level == "image", method.beta)}
    entry, pairs = contents.classes[data.name], data.pairs()
    scores = side_scores(entry.score, contents.adaptive, pairs, method.two_sided)
    band = np.searchsorted(entry.band_edges, heights(pairs.detections.xyxy), "right")
    sides = (scores <= np.array(margins.rules[data.name].quantiles)[band]).astype(float)
    promised = {"": sides.min(axis=1, initial=1)}
    if method.level == "coordinate":
        promised = {f"{side} side": held for side, held in zip(SIDES, sides.T, strict=True)}
    return {
        ", ".join(filter(None, (side, size))): Outcomes(held, pairs.frame)[band == index]
        for index, size in enumerate(band_names(entry.band_edges))
        for side, held in promised.items()
    }


def frame_outcomes(covered: Floats, frame: Ints, all_or_nothing: bool, beta: float) -> Outcomes:
    if all_or_nothing:
        failed, frames = image_scores(1 - covered, frame, beta)
        return Outcomes(1 - failed, frames)
    return Outcomes(covered, frame).by_frame()


def judging_unit(method: Method, frames: FrameTable) -> Unit:
    """The promised unit; but in one bag of stills, each still stands for a recording."""
    if method.unit in ("block", "recording") and not frames.is_video and not frames.recording.any():
        return Unit("frame")
    return Unit(method.unit, method.block_seconds)
