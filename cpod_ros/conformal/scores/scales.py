"""Apply scores to many boxes at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cpod_ros.conformal.cover import GrowingBoxes
from cpod_ros.conformal.evidence import ClassEvidence, Pairs
from cpod_ros.conformal.scores.base import Fits
from cpod_ros.conformal.scores.registry import SCORES, ScoreName
from cpod_ros.core.boxes import Detections, Floats, Ints, residuals, side_lengths

ROWS_PER_CHUNK = 50_000


def lengths_of(detections: Detections) -> Floats:
    return np.maximum(side_lengths(detections.xyxy), 1.0)


def unforeseen_residuals(pairs: Pairs) -> Floats:
    """What a score has to explain: the residuals, less what the tracker expects."""
    found, motion = residuals(pairs.detections.xyxy, pairs.truth), pairs.detections.motion
    return (found - motion.travel) / motion.doubt if motion else found


class Scales:
    """μ and σ in pixels, for boxes in groups that each have their own score."""

    def __init__(self, scores: Sequence[ScoreName], fits: Fits) -> None:
        self._first, *self._others = (SCORES[name](fits) for name in dict.fromkeys(scores))
        self._is_own = [np.array(scores)[:, None] == name for name in dict.fromkeys(scores)][1:]

    def __call__(self, detections: Detections, group: Ints) -> tuple[Floats, Floats]:
        if len(group) > ROWS_PER_CHUNK:
            half = len(group) // 2
            parts = self(detections[:half], group[:half]), self(detections[half:], group[half:])
            shift, scale = (np.concatenate(part) for part in zip(*parts, strict=True))
            return shift, scale
        lengths = lengths_of(detections)
        shift, scale = self._first.shift_and_scale(detections, group, lengths)
        for score, is_own in zip(self._others, self._is_own, strict=True):
            rows = is_own[group]
            own_shift, own_scale = score.shift_and_scale(detections, group, lengths)
            shift, scale = np.where(rows, own_shift, shift), np.where(rows, own_scale, scale)
        if motion := detections.motion:
            return motion.travel + shift * motion.doubt, scale * motion.doubt
        return shift, scale


@dataclass(frozen=True)
class Scaling:
    """One score, for detections whose names are the calibrated classes."""

    score: ScoreName
    fits: Fits = field(default_factory=Fits)

    def of(self, detections: Detections) -> tuple[Floats, Floats]:
        """μ and σ."""
        scales = Scales([self.score] * len(detections.names), self.fits)
        return scales(detections, detections.class_id)

    def side_scores(self, pairs: Pairs, two_sided: bool) -> Floats:
        """The least q at which each side of each pair holds."""
        shift, scale = self.of(pairs.detections)
        scores = (residuals(pairs.detections.xyxy, pairs.truth) - shift) / scale
        return np.abs(scores) if two_sided else scores

    def growing(self, data: ClassEvidence) -> GrowingBoxes:
        found = data.detections
        return GrowingBoxes(found.xyxy, *self.of(found), found.score, data.detection_frame)
