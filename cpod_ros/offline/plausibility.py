"""Refuse labels that would give meaningless margins, and name the suspicion."""

import logging
from dataclasses import replace

import numpy as np

from cpod_ros.boxes import Bools, Floats
from cpod_ros.conformal.evidence import Evidence, pairs_of
from cpod_ros.errors import CalibrationError
from cpod_ros.offline.dataset import Dataset
from cpod_ros.offline.external_labels import sample_name

log = logging.getLogger(__name__)

COPIED_TO_WARN, COPIED_TO_REFUSE = 0.05, 0.25
MIN_BOXES, MIN_MATCHED_SHARE, MAX_OUTSIDE_SHARE = 20, 0.1, 0.2
SCALES = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 5 / 6, 6 / 5, 4 / 3, 3 / 2, 2, 3, 4)
TRIAL_FRAMES = 300


def check_labels(data: Dataset, threshold: float) -> None:
    cause = _wrong_units(data.evidence, max(threshold, 0.3))
    if cause:
        raise CalibrationError(f"{data.description}: {cause}")
    copied = max(_copied_from_detector(data.evidence, threshold), _copied_from_prelabels(data))
    message = f"{data.description}: {copied:.0%} of the labels are a model's own boxes"
    if copied > COPIED_TO_REFUSE:
        raise CalibrationError(
            f"{message}; margins from unreviewed pre-labels are meaningless, so redraw every side"
        )
    if copied > COPIED_TO_WARN:
        log.warning("%s; if nobody checked them, the margins are too small", message)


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
    stride = len(evidence.frames) // TRIAL_FRAMES + 1
    trial = evidence.subset(np.arange(len(evidence.frames)) % stride == 0)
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
            "labels may be in other units, for another resolution or of other frames"
        )
    return ""


def _matches(evidence: Evidence, threshold: float) -> int:
    return int(np.count_nonzero((evidence.truth_of >= 0) & (evidence.detections.score > threshold)))


def _is_copy(label: Floats, box: Floats) -> Bools:
    """The same box, or what a tool that stores whole pixels makes of it."""
    forms = (box, box.round(), np.floor(box))
    return np.asarray(
        np.any([(np.abs(label - form) < 0.02).all(axis=-1) for form in forms], axis=0)
    )


def _copied_from_detector(evidence: Evidence, threshold: float) -> float:
    rows = np.flatnonzero((evidence.truth_of >= 0) & (evidence.detections.score > threshold))
    pairs = pairs_of(evidence, rows[:: len(rows) // 100_000 + 1])
    size = evidence.frames.size[pairs.frame]
    clipped = pairs.detections.xyxy.clip(0, np.tile(np.where(size > 0, size, np.inf), 2))
    copies = _is_copy(pairs.truth, pairs.detections.xyxy) | _is_copy(pairs.truth, clipped)
    return float(copies.mean()) if len(pairs) else 0.0


def _copied_from_prelabels(data: Dataset) -> float:
    """The pre-labels may have come from another model than the one calibrated."""
    copies: list[bool] = []
    for index, frame in enumerate(data.frames if data.collection.prelabels else []):
        name = sample_name(data.recording_of(index).path, frame.stamp)
        if offered := data.collection.prelabels.get(name):
            labels = frame.labels.boxes.xyxy[:, None]
            copies += np.ravel(_is_copy(labels, offered.boxes.xyxy).any(axis=1)).tolist()
    return float(np.mean(copies)) if copies else 0.0
