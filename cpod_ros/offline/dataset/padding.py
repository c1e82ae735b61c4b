"""Notice recorded boxes that are still in their network's padded input, not in the image."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cpod_ros.boxes import Floats, iou, same_key_pairs, side_lengths
from cpod_ros.conformal.evidence import Evidence, pairs_of

SIDES = (320, 416, 512, 608, 640, 960, 1024, 1280)
INPUTS = [*((side, side) for side in SIDES), (640, 352), (640, 384), (640, 480), (960, 544)]
MIN_BOXES, MIN_OFFSET_PX, MIN_GAIN = 20, 4.0, 1.15


def padding_suspicion(evidence: Evidence) -> str:
    """What would make the detections fit the labels much better, or nothing."""
    best, suspicion = MIN_GAIN * _fit(evidence, 1, np.zeros(2)) + MIN_BOXES / 4, ""
    for scale, offset, what in _guesses(evidence):
        if (fit := _fit(evidence, scale, offset)) > best * (1.02 if suspicion else 1):
            best, suspicion = fit, what
    return suspicion and (
        f"the detections fit the labels best {suspicion}; the detector may report boxes in its "
        "padded (letterboxed) input and not in the image (see --boxes-in)"
    )


def _guesses(evidence: Evidence) -> Iterator[tuple[float, Floats, str]]:
    """Each a scale and an offset, from the image to the detections."""
    offset = _usual_offset(evidence)
    if np.abs(offset).max() >= MIN_OFFSET_PX:
        yield 1.0, offset, f"when moved by {-offset[0]:+.0f} px in x and {-offset[1]:+.0f} px in y"
    for size in evidence.frames.resolutions[:1]:
        for room in INPUTS:
            scale = float(np.min(np.divide(room, size)))
            offset = (room - np.multiply(size, scale)) / 2
            if offset.max() >= MIN_OFFSET_PX:
                yield scale, offset, f"when taken as pixels of a {room[0]}x{room[1]} input"


def _usual_offset(evidence: Evidence) -> Floats:
    """From each detection to the label of its frame that is most like it in size."""
    found, truths = evidence.detections.xyxy, evidence.truths.xyxy
    offsets = [np.empty((0, 2))]
    for rows, columns in same_key_pairs(evidence.detection_frame, evidence.truth_frame):
        unlike = np.abs(side_lengths(found[rows]) - side_lengths(truths[columns])).sum(axis=1)
        order = np.lexsort((unlike, rows))
        best = order[np.unique(rows[order], return_index=True)[1]]
        offsets.append((found[rows[best]] - truths[columns[best]]).reshape(-1, 2, 2).mean(axis=1))
    every = np.concatenate(offsets)
    return np.asarray(np.median(every, axis=0)) if len(every) >= MIN_BOXES else np.zeros(2)


def _fit(evidence: Evidence, scale: float, offset: Floats) -> float:
    """The matches' summed overlap, once the detections are taken back into the image."""
    xyxy = (evidence.detections.xyxy - np.tile(offset, 2)) / scale
    moved = replace(evidence, detections=replace(evidence.detections, xyxy=xyxy))
    pairs = pairs_of(moved, np.flatnonzero(moved.truth_of >= 0))
    return float(iou(pairs.detections.xyxy, pairs.truth).sum())
