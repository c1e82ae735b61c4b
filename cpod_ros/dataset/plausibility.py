"""Refuse labels that would give meaningless margins, and name the suspicion."""

import logging
from dataclasses import replace

import numpy as np

from cpod_ros.conformal.evidence import Evidence
from cpod_ros.dataset.dataset import Dataset
from cpod_ros.dataset.padding import is_in_network_pixels, padding_suspicion
from cpod_ros.support.errors import CalibrationError

log = logging.getLogger(__name__)

MIN_BOXES, MIN_MATCHED_SHARE, MAX_OUTSIDE_SHARE = 20, 0.1, 0.2
SCALES = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 5 / 6, 6 / 5, 4 / 3, 3 / 2, 2, 3, 4)
TRIAL_FRAMES, TRIAL_LABELS = 300, 3000


def check_labels(data: Dataset, threshold: float) -> None:
    evidence, confident = data.evidence, max(threshold, 0.3)
    is_recorded = evidence.detections.context is None
    padding = padding_suspicion(_trial_of(evidence, confident)) if is_recorded else ""
    if cause := _wrong_units(evidence, confident):
        raise CalibrationError(f"{data.description}: {cause}{padding and f'. Or: {padding}'}")
    if padding and is_in_network_pixels(_trial_of(evidence, confident)):
        raise CalibrationError(f"{data.description}: {padding}")
    if padding:
        log.warning("%s: %s", data.description, padding)


def _trial_of(evidence: Evidence, threshold: float) -> Evidence:
    """The confident detections of few enough frames to match them many times over."""
    stride = max(len(evidence.frames) // TRIAL_FRAMES, len(evidence.truths) // TRIAL_LABELS) + 1
    trial = evidence.subset(np.arange(len(evidence.frames)) % stride == 0)
    kept = trial.detections.score > threshold
    return replace(
        trial, detections=trial.detections[kept], detection_frame=trial.detection_frame[kept]
    )


def _wrong_units(evidence: Evidence, threshold: float) -> str:
    xyxy, size = evidence.truths.xyxy, evidence.frames.size[evidence.truth_frame]
    if not len(xyxy):
        return ""
    if xyxy.max() <= 2:
        return "all labels lie between 0 and 1; they look like shares of the image, not pixels"
    outside = (size > 0) & ((xyxy[:, :2] + xyxy[:, 2:]) / 2 > size)
    if outside.any(axis=1).mean() > MAX_OUTSIDE_SHARE:
        return (
            f"{outside.any(axis=1).mean():.0%} of the labels lie outside the image; they look "
            "made for another resolution"
        )
    confident = int(np.count_nonzero(evidence.detections.score > threshold))
    fewer = min(confident, len(xyxy))
    if fewer < MIN_BOXES or _matches(evidence, threshold) > 0.5 * fewer:
        return ""
    trial = _trial_of(evidence, threshold)
    matches = {
        scale: _matches(
            replace(trial, truths=replace(trial.truths, xyxy=trial.truths.xyxy * scale)), threshold
        )
        for scale in (1.0, *SCALES)
    }
    best = max(matches, key=matches.__getitem__)
    if matches[best] > 2 * matches[1.0] + 5:
        return (
            f"the labels fit best when scaled by {best:.3g}; they look made for another resolution"
        )
    if _matches(evidence, threshold) < MIN_MATCHED_SHARE * fewer:
        return (
            f"only {_matches(evidence, threshold)} of {confident} detections match a label; the "
            "labels may be in other units, for another resolution, of other frames, or have their "
            "class names in another order"
        )
    return ""


def _matches(evidence: Evidence, threshold: float) -> int:
    return int(np.count_nonzero((evidence.truth_of >= 0) & (evidence.detections.score > threshold)))
