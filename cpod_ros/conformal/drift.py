"""Without labels, notice that the input is no longer like the calibration's."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from pydantic import Field, model_validator

from cpod_ros.boxes import Detections, Floats, Ints, heights
from cpod_ros.conformal.record import Record

BOX_FEATURES = ("count", "score", "size")
IMAGE_FEATURES = ("brightness", "contrast", "sharpness")
WINDOW = 20


class DriftModel(Record):
    statement: str  # its false alarms, in words
    features: list[str]
    mean: list[float]
    deviation: list[float]  # of a rolling mean
    window: int = Field(ge=1, le=10_000)
    level: float
    score_threshold: float
    # A longer mean varies less, and so shows a smaller change that lasts.
    slow_window: int = Field(default=0, ge=0, le=10_000)
    slow_deviation: list[float] = Field(default_factory=list)
    only_advises: bool = False  # too little data to bound false alarms, so the promise stays on

    @model_validator(mode="after")
    def _check_lengths(self) -> "DriftModel":
        deviations = [self.deviation, *[self.slow_deviation] * bool(self.slow_window)]
        lengths = {len(self.features), len(self.mean), *map(len, deviations)}
        if len(lengths) > 1 or min(map(min, deviations)) <= 0:
            raise ValueError("each drift feature needs a mean and a positive deviation")
        return self


def box_features(detections: Detections, frame: Ints, frames: int, threshold: float) -> Floats:
    """BOX_FEATURES of each frame. Without a box, its score and size are NaN."""
    kept = detections.score > threshold
    counts = np.bincount(frame[kept], minlength=frames)
    size = np.log(np.maximum(heights(detections.xyxy[kept]), 1))
    sums = [np.bincount(frame[kept], values, frames) for values in (detections.score[kept], size)]
    return np.column_stack(
        [np.log1p(counts), *(s / np.where(counts, counts, np.nan) for s in sums)]
    )


class DriftMonitor:
    def __init__(self, model: DriftModel) -> None:
        self.model, self._mean = model, np.array(model.mean)
        self._means = [_RollingMean(model.window, model.deviation)]
        if model.slow_window:
            self._means.append(_RollingMean(model.slow_window, model.slow_deviation))
        self._calm = 0
        self.statistic = 0.0
        self.alarm = ""  # the feature that drifted and which way, or nothing

    def see(self, detections: Detections, appearance: Sequence[float] = ()) -> None:
        frame = np.zeros(len(detections), np.int64)
        boxes = box_features(detections, frame, 1, self.model.score_threshold)[0]
        self.update(np.concatenate([boxes, appearance]))

    def update(self, features: Floats) -> None:
        offset = features[: len(self._mean)] - self._mean
        offset = np.where(np.isfinite(offset), offset, 0)
        z = np.concatenate([mean.standardized_with(offset) for mean in self._means])
        worst = int(np.abs(z).argmax())
        self.statistic = math.fabs(z[worst])
        self._calm += 1
        if self.statistic > self.model.level + 1e-9:
            feature = self.model.features[worst % len(self._mean)]
            self.alarm, self._calm = f"{feature} is {'higher' if z[worst] > 0 else 'lower'}", 0
        elif self._calm >= WINDOW:
            self.alarm = ""


class _RollingMean:
    def __init__(self, window: int, deviation: list[float]) -> None:
        self._window, self._scale = window, window * np.array(deviation)
        self._recent: deque[Floats] = deque()
        self._sum = np.zeros(len(deviation))

    def standardized_with(self, offset: Floats) -> Floats:
        """Zeros until the window is full."""
        self._recent.append(offset)
        self._sum += offset
        if len(self._recent) > self._window:
            self._sum -= self._recent.popleft()
        is_full = len(self._recent) == self._window
        return np.asarray(self._sum / self._scale * is_full)
