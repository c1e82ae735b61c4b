"""A margin in proportion to the box's width and height."""

import numpy as np

from cpod_ros.conformal.scores.base import Score
from cpod_ros.core.boxes import Detections, Floats, Ints


class MultiplicativeScore(Score):
    factor_means = "Multiplicative margins are the factor times the box's width or height."
    suits_any_resolution = True

    def shift_and_scale(
        self, detections: Detections, group: Ints, lengths: Floats
    ) -> tuple[Floats, Floats]:
        return np.zeros(lengths.shape), lengths
