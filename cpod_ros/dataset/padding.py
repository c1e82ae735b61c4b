"""Notice recorded boxes that are still in their network's input, not in the image."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cpod_ros.conformal.evidence import Evidence, pairs_of
from cpod_ros.core.boxes import Floats, iou, same_key_pairs, side_lengths
from cpod_ros.detector.letterbox import Placement
from cpod_ros.step.network_pixels import network_input

SIDES = (300, 320, 416, 512, 608, 640, 960, 1024, 1280)
INPUTS = [*(f"{side}x{side}" for side in SIDES), "640x352", "640x384", "640x480", "960x544"]
MIN_BOXES, MIN_OFFSET_PX, MIN_GAIN, TRIAL_BOXES_A_FRAME = 20, 4.0, 1.15, 64
AS_THEY_ARE = Placement(np.ones(4), np.zeros(4))


def padding_suspicion(evidence: Evidence) -> str:
    """What would make the detections fit the labels much better, or nothing."""
    boxes_in, offset = _best_guess(evidence)
    if boxes_in:
        return (
            f"the detections fit the labels best when taken as pixels of a {boxes_in} input; the "
            "detector may report boxes in its padded (letterboxed) or cropped input and not in "
            f"the image (give --boxes-in {boxes_in})"
        )
    if offset.any():
        return (
            f"the detections fit the labels best when moved by {-offset[0]:+.0f} px in x and "
            f"{-offset[1]:+.0f} px in y; the detector may report boxes in its padded "
            "(letterboxed) input and not in the image (see --boxes-in)"
        )
    return ""


def is_in_network_pixels(evidence: Evidence) -> bool:
    """A mere offset could be the detector's own bias, which margins allow for; this cannot."""
    return bool(_best_guess(evidence)[0])


def _best_guess(evidence: Evidence) -> tuple[str, Floats]:
    """The value of --boxes-in, if it is one, and the offset."""
    best, guess = MIN_GAIN * _fit(evidence, AS_THEY_ARE) + MIN_BOXES / 4, ("", AS_THEY_ARE.offset)
    for boxes_in, placement in _guesses(evidence):
        if (fit := _fit(evidence, placement)) > best:
            best, guess = 1.02 * fit, (boxes_in, placement.offset)
    return guess


def _guesses(evidence: Evidence) -> Iterator[tuple[str, Placement]]:
    for size in evidence.frames.resolutions[:1]:
        for boxes_in in (room + fit for fit in ("", ",crop") for room in INPUTS):
            placement = Placement.of(size, network_input(boxes_in))
            if np.abs(placement.offset).max() >= MIN_OFFSET_PX:
                yield boxes_in, placement
    offset = _usual_offset(evidence)
    if np.abs(offset).max() >= MIN_OFFSET_PX:
        yield "", Placement(np.ones(4), np.tile(offset, 2))


def _usual_offset(evidence: Evidence) -> Floats:
    """From detections to the label of their frame that is most like them in size."""
    frame, truths = evidence.detection_frame, evidence.truths.xyxy
    stride = np.bincount(frame)[frame] // TRIAL_BOXES_A_FRAME + 1
    tried = np.arange(len(frame)) % stride == 0
    found, offsets = evidence.detections.xyxy[tried], [np.empty((0, 2))]
    for rows, columns in same_key_pairs(frame[tried], evidence.truth_frame):
        unlike = np.abs(side_lengths(found[rows]) - side_lengths(truths[columns])).sum(axis=1)
        order = np.lexsort((unlike, rows))
        best = order[np.unique(rows[order], return_index=True)[1]]
        offsets.append((found[rows[best]] - truths[columns[best]]).reshape(-1, 2, 2).mean(axis=1))
    every = np.concatenate(offsets)
    return np.asarray(np.median(every, axis=0)) if len(every) >= MIN_BOXES else np.zeros(2)


def _fit(evidence: Evidence, placement: Placement) -> float:
    """The matches' summed overlap, once the detections are taken back into the image."""
    xyxy = placement.to_original(evidence.detections.xyxy)
    moved = replace(evidence, detections=replace(evidence.detections, xyxy=xyxy))
    pairs = pairs_of(moved, np.flatnonzero(moved.truth_of >= 0))
    return float(iou(pairs.detections.xyxy, pairs.truth).sum())
