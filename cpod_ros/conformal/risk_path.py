"""Fix, on the fitting split, the one path that the risk level is then calibrated along."""

import numpy as np

from cpod_ros.boxes import Floats, side_lengths
from cpod_ros.conformal.cover import GrowingBoxes, Path, first_cover, image_share
from cpod_ros.conformal.evidence import ClassEvidence, Evidence
from cpod_ros.conformal.levels import risk_targets
from cpod_ros.conformal.options import Loss
from cpod_ros.conformal.quantiles import unit_weights

THRESHOLDS = (0.9, 0.7, 0.5, 0.4, 0.3, 0.2, 0.14, 0.1, 0.07, 0.05, 0.035, 0.025, 0.015)
STEP = 0.005  # of a typical box's length
MARGINS = np.arange(-60.0, 601.0)  # in steps
THRESHOLD_FALL = 0.99  # a step


def choose_path(
    data: ClassEvidence, boxes: GrowingBoxes, alpha: float, floor: float, loss: Loss, seed: int
) -> Path:
    """A path through the point of risk α that hides the least of the image."""
    lengths = side_lengths(boxes.xyxy) / boxes.scale
    step = STEP * float(np.median(lengths)) if len(lengths) else STEP
    targets, frame = risk_targets(data, loss, seed)
    weight = unit_weights(frame) / max(len(np.unique(frame)), 1)
    sizes = image_sizes(data.whole)
    best = (np.inf, floor, 0.0)
    for threshold in [*(t for t in THRESHOLDS if t > floor), floor] if len(frame) else []:
        trial = Path(MARGINS * step, np.full(len(MARGINS), threshold))
        steps = first_cover(targets, frame, boxes, trial)
        order = np.argsort(steps)
        enough = steps[order][np.argmax(np.cumsum(weight[order]) >= 1 - alpha)]
        if np.isfinite(enough):
            q = trial.q[int(enough)]
            grown = boxes.at(np.arange(len(boxes.score)), np.array(q), np.array(threshold))
            share = image_share(grown, boxes.frame, sizes)[np.unique(frame)].mean()
            best = min(best, (share, threshold, q))
    _, threshold, q = best
    offsets = np.arange(-MARGINS[-1] // 2, MARGINS[-1])
    thresholds = np.round(threshold * THRESHOLD_FALL**offsets, 6)
    return Path(q + offsets * step, thresholds.clip(floor, max(THRESHOLDS[0], floor)))


def image_sizes(evidence: Evidence) -> Floats:
    """Each frame's size; where it was not recorded, the extent of the labels."""
    extent = evidence.truths.xyxy[:, 2:].max(axis=0, initial=1.0)
    return np.where(evidence.frames.size > 0, evidence.frames.size, extent)
