"""A side's margin is μ + qσ. The score decides μ and σ; calibration finds q."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from cpod_ros.boxes import Detections, Floats, Ints, residuals, side_lengths
from cpod_ros.conformal.evidence import Pairs
from cpod_ros.conformal.scores.network import AdaptiveModel, Predictor

Score = Literal["additive", "multiplicative", "adaptive"]
ROWS_PER_CHUNK = 50_000


def lengths_of(detections: Detections) -> Floats:
    return np.maximum(side_lengths(detections.xyxy), 1.0)


class Scales:
    """μ and σ in pixels, for boxes in groups that each have their own kind of score."""

    def __init__(self, scores: Sequence[Score], model: AdaptiveModel | None) -> None:
        self._kinds = set(scores)
        self._is_additive = np.array([[score == "additive"] for score in scores])
        self._is_adaptive = np.array([[score == "adaptive"] for score in scores])
        self._predict = Predictor(model) if model and "adaptive" in self._kinds else None

    def __call__(self, detections: Detections, group: Ints) -> tuple[Floats, Floats]:
        if len(group) > ROWS_PER_CHUNK:
            half = len(group) // 2
            parts = self(detections[:half], group[:half]), self(detections[half:], group[half:])
            shift, scale = (np.concatenate(part) for part in zip(*parts, strict=True))
            return shift, scale
        scale = lengths = lengths_of(detections)
        if "additive" in self._kinds:
            scale = np.where(self._is_additive[group], 1.0, lengths)
        if self._predict is None:
            return np.zeros(scale.shape), scale
        shift, spread = self._predict(detections, group, lengths)
        if len(self._kinds) == 1:
            return shift * lengths, spread * lengths
        adaptive = self._is_adaptive[group]
        return shift * lengths * adaptive, np.where(adaptive, spread * lengths, scale)


def scale_of(
    score: Score, model: AdaptiveModel | None, detections: Detections
) -> tuple[Floats, Floats]:
    """μ and σ for detections whose names are the model's classes."""
    return Scales([score] * len(detections.names), model)(detections, detections.class_id)


def side_scores(score: Score, model: AdaptiveModel | None, pairs: Pairs, two_sided: bool) -> Floats:
    """The least q at which each side of each pair holds."""
    shift, scale = scale_of(score, model, pairs.detections)
    scores = (residuals(pairs.detections.xyxy, pairs.truth) - shift) / scale
    return np.abs(scores) if two_sided else scores
