"""Each level's scores, and the margin that they give at any α."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cpod_ros.boxes import Floats, Ints
from cpod_ros.conformal.cover import GrowingBoxes, GrowthPath, first_cover, sample_pixels
from cpod_ros.conformal.evidence import ClassEvidence, FrameTable
from cpod_ros.conformal.options import Combine, Level, Loss
from cpod_ros.conformal.quantiles import RankedScores, exact, unit_weights
from cpod_ros.conformal.scores.network import AdaptiveModel
from cpod_ros.conformal.scores.scales import Score, scale_of
from cpod_ros.conformal.units import Unit

Sides = tuple[float, float, float, float]
# Steps of 0.001 near zero and 0.1% of the margin beyond 1, up to a margin of 40,000.
IMAGE_STEPS = np.sinh(np.arange(-7000, 11300) / 1000)


@dataclass(frozen=True)
class Solution:
    threshold: float
    q: Sides


@dataclass(frozen=True)
class Samples:
    """Calibration scores, in one column or in one a side, that together may spend α."""

    columns: Floats
    frame: Ints
    threshold: float
    alpha_shares: int = 1
    # If given, the promise counts missed objects too, and a score is a step along this path.
    path: GrowthPath | None = None

    def ranked(self, frames: FrameTable, unit: Unit) -> list[RankedScores]:
        unit_of = unit.of_samples(frames, self.frame)
        return [RankedScores.of(column, unit_of, self.mass) for column in self.columns.T]

    @property
    def mass(self) -> Floats | None:
        """Where the promise is about frames, a unit's frames count alike, however crowded."""
        return None if self.path is None else unit_weights(self.frame)

    def budget(self, alpha: float, confidence: float | None) -> tuple[Fraction, Fraction | None]:
        """α and δ for one column."""
        delta = None if confidence is None else (1 - exact(confidence)) / self.columns.shape[1]
        return exact(alpha) / self.alpha_shares, delta

    def solution(self, limits: Sequence[float]) -> Solution | None:
        """From the largest score that each column lets pass. None if one is infinite."""
        if math.inf in limits:
            return None
        threshold = self.threshold
        if self.path is not None:
            step = int(limits[0])
            threshold, limits = float(self.path.threshold[step]), [self.path.q[step]]
        left, top, right, bottom = (round_up(q) for q in np.broadcast_to(limits, 4))
        return Solution(threshold, (left, top, right, bottom))

    def solutions(
        self,
        frames: FrameTable,
        unit: Unit,
        alphas: Sequence[float],
        confidence: float | None = None,
    ) -> list[Solution | None]:
        """The plain conformal quantiles by one unit."""
        ranked = self.ranked(frames, unit)
        budgets = (self.budget(alpha, confidence) for alpha in alphas)
        return [self.solution([each.quantile(*budget) for each in ranked]) for budget in budgets]


def round_up(value: float) -> float:
    """A short decimal just above the value, so that float error breaks no tie the wrong way."""
    return math.floor(value * 1e6 + 1.5) / 1e6


def box_samples(
    scores: Floats, frame: Ints, level: Level, combine: Combine, threshold: float
) -> Samples:
    """From the scores of each pair's four sides."""
    if level == "box" and combine == "max":
        return Samples(scores.max(axis=1, keepdims=True), frame, threshold)
    return Samples(scores, frame, threshold, alpha_shares=4 if level == "box" else 1)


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


def image_samples(
    data: ClassEvidence, boxes: GrowingBoxes, beta: float, threshold: float
) -> Samples:
    path = GrowthPath(IMAGE_STEPS, np.full(len(IMAGE_STEPS), threshold))
    steps = first_cover(data.truths, data.truth_frame, boxes, path)
    scores, frames = image_scores(steps, data.truth_frame, beta)
    return Samples(scores[:, None], frames, threshold, path=path)


def risk_targets(data: ClassEvidence, loss: Loss, seed: int) -> tuple[Floats, Ints]:
    """What must be covered, with the frame of each."""
    if loss == "pixels":
        return sample_pixels(data.truths, data.truth_frame, seed)
    return data.truths, data.truth_frame


def risk_samples(targets: Floats, frame: Ints, boxes: GrowingBoxes, path: GrowthPath) -> Samples:
    """A frame's loss is the weight of its targets that a step has not covered yet."""
    steps = first_cover(targets, frame, boxes, path)
    return Samples(steps[:, None], frame, float(path.threshold[-1]), path=path)
