"""A small network that predicts, for each side of a box, where the truth lies and how surely."""

import numpy as np
from pydantic import model_validator

from cpod_ros.core.boxes import OUTWARD, PROFILE_WIDTH, VOTE_WIDTH, Detections, Floats, Ints, Size
from cpod_ros.support.errors import MarginsError
from cpod_ros.support.record import Record

Matrix = list[list[float]]
GEOMETRY_WIDTH = 9
BORDER_REACH = 0.3  # in box lengths; farther from the border makes no difference
FEATURE_LIMIT = 4.0  # standard deviations; keeps odd boxes from being extrapolated
SHIFT_UNIT = 0.1
LOG_SCALE_LIMIT = 8.0
# From the logs of width, height, width, height and score: width, height, score and aspect.
LOGS = np.array([[1, 0, 0, 1], [0, 1, 0, -1], [0] * 4, [0] * 4, [0, 0, 1, 0]], float)


class AdaptiveModel(Record):
    """Plain numbers. Features are the class, geometry, score and, if there is any, context."""

    classes: list[str]
    image_size: Size | None
    uses_context: bool
    tilt: float  # see AdaptiveScore
    mean: list[float]
    deviation: list[float]
    profile: Matrix  # shared by the four sides; in every layer the last row is the bias
    hidden: Matrix
    output: Matrix  # from features and hidden layer to four shifts and four log scales

    @model_validator(mode="after")
    def _check_shapes(self) -> "AdaptiveModel":
        plain = len(self.classes) + GEOMETRY_WIDTH + (4 if self.image_size else 0)
        plain += VOTE_WIDTH * self.uses_context
        width = plain + 4 * PROFILE_WIDTH * self.uses_context
        profile, hidden, output = (np.shape(m) for m in (self.profile, self.hidden, self.output))
        joined = plain + (4 * profile[-1] if self.uses_context else 0)
        if (
            {len(self.mean), len(self.deviation)} != {width}
            or min(self.deviation) <= 0
            or profile[0] != PROFILE_WIDTH + 1
            or hidden[0] != joined + 1
            or output != (joined + hidden[-1] + 1, 8)
        ):
            raise ValueError("the adaptive model's shapes do not fit together")
        return self


class Features:
    def __init__(self, classes: int, image_size: Size | None, uses_context: bool) -> None:
        self._one_hot = np.eye(classes)
        self._border = None if image_size is None else np.array([0.0, 0.0, *image_size])
        self.uses_context = uses_context

    def __call__(self, detections: Detections, group: Ints, lengths: Floats) -> Floats:
        score = detections.score[:, None]
        logs = np.log(np.concatenate([lengths, np.maximum(score, 1e-3)], axis=1)).dot(LOGS)
        columns = [self._one_hot.take(group, axis=0), detections.xyxy, score, logs]
        if self._border is not None:
            room = (self._border - detections.xyxy) * OUTWARD / lengths
            columns.append(np.minimum(room, BORDER_REACH))
        if self.uses_context:
            if detections.context is None:
                raise MarginsError("these margins need the context that a Detector gives its boxes")
            columns.append(detections.context)  # type: ignore[arg-type]
        return np.concatenate(columns, axis=1)


def standardize(features: Floats, mean: Floats, deviation: Floats) -> Floats:
    features -= mean
    features /= deviation
    return np.maximum(np.minimum(features, FEATURE_LIMIT, out=features), -FEATURE_LIMIT)


def forward(x: Floats, layers: list[Floats], uses_context: bool) -> tuple[Floats, Floats]:
    """The last layer's inputs, and its outputs."""
    profile, hidden, output = layers
    if uses_context:
        sides = x[:, -4 * PROFILE_WIDTH :].reshape(-1, PROFILE_WIDTH)
        codes = np.tanh(sides @ profile[:-1] + profile[-1]).reshape(len(x), 4 * profile.shape[1])
        x = np.concatenate([x[:, : -4 * PROFILE_WIDTH], codes], axis=1)
    joined = np.concatenate([x, np.tanh(x @ hidden[:-1] + hidden[-1])], axis=1)
    return joined, joined @ output[:-1] + output[-1]


def shift_and_scale(outputs: Floats) -> tuple[Floats, Floats]:
    """μ and σ, in box lengths."""
    return outputs[:, :4] * SHIFT_UNIT, np.exp(np.minimum(outputs[:, 4:], LOG_SCALE_LIMIT))
