"""The same margin in pixels for every box."""

import numpy as np

from cpod_ros.conformal.scores.base import Score
from cpod_ros.core.boxes import Detections, Floats, Ints


class AdditiveScore(Score):
    factor_means = "Additive margins are the same for every box: the factor is in pixels."

    def shift_and_scale(
        self, detections: Detections, group: Ints, lengths: Floats
    ) -> tuple[Floats, Floats]:
        return np.zeros(lengths.shape), np.ones(lengths.shape)
