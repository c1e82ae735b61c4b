"""Each level's scores, and the margin that they give at any α."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cpod_ros.boxes import Floats, Ints
from cpod_ros.conformal.adaptive import AdaptiveModel
from cpod_ros.conformal.cover import GrowingBoxes, Path, first_cover, sample_pixels
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.options import Combine, Level, Loss
from cpod_ros.conformal.quantiles import Scores, exact, unit_weights
from cpod_ros.conformal.scales import Score, scale_of
from cpod_ros.conformal.schema import Sides
from cpod_ros.conformal.units import Unit

# Steps of 0.001 near zero and 0.1% of the margin beyond 1, up to a margin of 40,000.
IMAGE_STEPS = np.sinh(np.arange(-7000, 11300) / 1000)


@dataclass(frozen=True)
class Solution:
    threshold: float
    q: Sides


@dataclass(frozen=True)
class Ranking:
    """Calibration scores, in one column or in one a side, that together may spend α."""

    columns: list[Scores]
    threshold: float
    alpha_shares: int = 1
    path: Path | None = None  # if given, a score is a step along it

    @property
    def units(self) -> int:
        return self.columns[0].units

    def budget(self, alpha: float, confidence: float | None) -> tuple[Fraction, Fraction | None]:
        """α and δ for one column."""
        delta = None if confidence is None else (1 - exact(confidence)) / len(self.columns)
        return exact(alpha) / self.alpha_shares, delta

    def solve(self, alpha: float, confidence: float | None = None) -> Solution | None:
        """None if no finite margin keeps the promise."""
        found = [column.quantile(*self.budget(alpha, confidence)) for column in self.columns]
        if math.inf in found:
            return None
        threshold = self.threshold
        if self.path is not None:
            step = int(found[0])
            threshold, found = float(self.path.threshold[step]), [self.path.q[step]]
        left, top, right, bottom = (round_up(q) for q in np.broadcast_to(found, 4))
        return Solution(threshold, (left, top, right, bottom))


def round_up(value: float) -> float:
    """A short decimal just above the value, so that float error breaks no tie the wrong way."""
    return math.floor(value * 1e6 + 1.5) / 1e6


def box_ranking(
    scores: Floats, unit: Ints, level: Level, combine: Combine, threshold: float
) -> Ranking:
    """From the scores of each pair's four sides."""
    if level == "box" and combine == "max":
        return Ranking([Scores.of(scores.max(axis=1), unit)], threshold)
    sides = [Scores.of(side, unit) for side in scores.T]
    return Ranking(sides, threshold, alpha_shares=4 if level == "box" else 1)


def growing(data: ClassEvidence, score: Score, model: AdaptiveModel | None) -> GrowingBoxes:
    detections = data.detections
    shift, scale = scale_of(score, model, detections)
    return GrowingBoxes(detections.xyxy, shift, scale, detections.score, data.detection_frame)


def image_scores(steps: Floats, frame: Ints, beta: float) -> tuple[Floats, Ints]:
    """For each frame, the step by which a share 1 − β of its objects is covered."""
    order = np.lexsort((steps, frame))
    frames, starts, counts = np.unique(frame[order], return_index=True, return_counts=True)
    ranks = np.array([math.ceil((1 - exact(beta)) * count) for count in counts.tolist()], np.int64)
    return steps[order][starts + ranks - 1], frames


def image_ranking(
    data: ClassEvidence, boxes: GrowingBoxes, unit: Unit, beta: float, threshold: float
) -> Ranking:
    path = Path(IMAGE_STEPS, np.full(len(IMAGE_STEPS), threshold))
    steps = first_cover(data.truths, data.truth_frame, boxes, path)
    scores, frames = image_scores(steps, data.truth_frame, beta)
    return Ranking(
        [Scores.of(scores, unit.of_samples(data.whole.frames, frames))], threshold, 1, path
    )


def risk_targets(data: ClassEvidence, loss: Loss, seed: int) -> tuple[Floats, Ints]:
    """What must be covered, with the frame of each."""
    if loss == "pixels":
        return sample_pixels(data.truths, data.truth_frame, seed)
    return data.truths, data.truth_frame


def risk_ranking(
    targets: Floats, frame: Ints, unit: Ints, boxes: GrowingBoxes, path: Path
) -> Ranking:
    """A frame's loss is the weight of its targets that a step has not covered yet."""
    steps = first_cover(targets, frame, boxes, path)
    return Ranking(
        [Scores.of(steps, unit, unit_weights(frame))], float(path.threshold[-1]), 1, path
    )
