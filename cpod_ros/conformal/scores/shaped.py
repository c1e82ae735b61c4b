"""A margin for each side in proportion to the box, which also depends on the box's aspect."""

import numpy as np

from cpod_ros.conformal.scores.base import Fits, Score
from cpod_ros.conformal.scores.shape import KNOTS, shift_at
from cpod_ros.core.boxes import Detections, Floats, Ints


class ShapedScore(Score):
    suits_any_resolution = needs_shape = True

    def __init__(self, fits: Fits) -> None:
        # A class without a shape has another score, and its rows here are not used.
        self._shift = np.array([s.shift if s else np.zeros((KNOTS, 4)) for s in fits.shapes])
        self._scale = np.array([s.scale if s else np.ones(4) for s in fits.shapes])

    def shift_and_scale(
        self, detections: Detections, group: Ints, lengths: Floats
    ) -> tuple[Floats, Floats]:
        return shift_at(self._shift, group, lengths) * lengths, self._scale[group] * lengths
