"""A margin that a small network predicts for each side of each box."""

import numpy as np

from cpod_ros.conformal.scores.base import Fits, Score
from cpod_ros.conformal.scores.network import (
    FEATURE_LIMIT,
    LOG_SCALE_LIMIT,
    SHIFT_UNIT,
    Features,
)
from cpod_ros.core.boxes import Detections, Floats, Ints


class AdaptiveScore(Score):
    """A pixel of margin buys more coverage on a sure side than on an unsure one. The least
    area for a coverage ends every side at the same density, which for these tails is at
    μ + σ(q − log σ). `tilt` moves μ that way.
    """

    factor_means = (
        "Adaptive margins are predicted for each box. The factor only adjusts that prediction, and "
        "may be negative; `cpod evaluate` shows how large the boxes get."
    )
    needs_network = True

    def __init__(self, fits: Fits) -> None:
        model = fits.network
        assert model
        self._features = Features(len(model.classes), model.image_size, model.uses_context)
        mean, deviation = np.array(model.mean), np.array(model.deviation)
        self._low, self._high = (mean + [[-FEATURE_LIMIT], [FEATURE_LIMIT]] * deviation).astype(
            np.float32
        )
        # `forward` with its steps folded together: for a frame's few boxes, calls are the cost.
        profile, hidden, output = (np.array(m) for m in (model.profile, model.hidden, model.output))
        sides, inputs = 4 * model.uses_context, len(hidden) - 1
        self._codes, self._hidden = sides * profile.shape[1], hidden.shape[1]
        plain = inputs - self._codes
        direct = np.hstack([hidden[:-1], output[:inputs]])
        first = np.zeros((len(mean), self._codes + direct.shape[1]))
        first[:plain, self._codes :] = direct[:plain]
        first[plain:, : self._codes] = np.kron(np.eye(sides), profile[:-1])
        first /= deviation[:, None]
        bias = np.concatenate([np.tile(profile[-1], sides), hidden[-1], output[-1]]) - mean @ first
        # The last layer also gives the tilt's factor, and shifts in their own unit.
        last = np.hstack([np.diag([SHIFT_UNIT] * 4 + [1] * 4), np.eye(8)[:, 4:] * -model.tilt])
        self._first, self._bias, self._from_codes, self._from_hidden, self._last = (
            np.ascontiguousarray(matrix.T, np.float32)
            for matrix in (first, bias[None], direct[plain:], output[inputs:-1], last)
        )

    def shift_and_scale(
        self, detections: Detections, group: Ints, lengths: Floats
    ) -> tuple[Floats, Floats]:
        x = self._features(detections, group, lengths).astype(np.float32)
        np.minimum(np.maximum(x, self._low, out=x), self._high, out=x)
        y = self._first.dot(x.T) + self._bias  # a column a box, so that slices are contiguous
        y = self._from_codes.dot(np.tanh(y[: self._codes])) + y[self._codes :]
        y = self._last.dot(self._from_hidden.dot(np.tanh(y[: self._hidden])) + y[self._hidden :])
        y = y.astype(np.float64)
        scale = np.exp(np.minimum(y[4:8], LOG_SCALE_LIMIT))
        return (y[:4] + scale * y[8:]).T * lengths, scale.T * lengths
