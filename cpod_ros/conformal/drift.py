"""Without labels, notice that the input is no longer like the calibration's."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from pydantic import Field, model_validator

from cpod_ros.boxes import Detections, Floats, Ints, heights
from cpod_ros.conformal.quantiles import conformal_quantile, exact, units_needed
from cpod_ros.conformal.record import Record

BOX_FEATURES = ("count", "score", "size")
IMAGE_FEATURES = ("brightness", "contrast", "sharpness")
FALSE_ALARMS = 0.05
UNITS_NEEDED = units_needed(exact(FALSE_ALARMS))
WINDOW = 20
MIN_DEVIATION = 0.01


class DriftModel(Record):
    statement: str  # its false alarms, in words
    features: list[str]
    mean: list[float]
    deviation: list[float]  # of a rolling mean
    window: int = Field(ge=1, le=10_000)
    level: float
    score_threshold: float

    @model_validator(mode="after")
    def _check_lengths(self) -> "DriftModel":
        if (
            not len(self.features) == len(self.mean) == len(self.deviation)
            or min(self.deviation) <= 0
        ):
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


def fit_drift(
    units: Sequence[Floats], threshold: float, unit: str, seconds: float | None
) -> DriftModel | None:
    """From each clean unit's features, a row a frame. None if there are too few units.

    A still stands for a scene that does not change: no rolling mean of video varies more.
    """
    if len(units) < UNITS_NEEDED:
        return None
    length = int(np.median([len(rows) for rows in units]))
    window = min(WINDOW, length)
    every = np.concatenate(units)
    known = np.isfinite(every)
    fill = np.where(known, every, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    rolled = [_rolling(np.where(np.isfinite(rows), rows, fill) - fill, window) for rows in units]
    first, second = (np.array([np.mean(r**power, axis=0) for r in rolled]) for power in (1, 2))
    # Each unit is judged by the others' mean and deviation, as a new one will be by all.
    others = [(moment.sum(axis=0) - moment) / (len(units) - 1) for moment in (first, second)]
    peaks = [
        (np.abs(rows - mean) / deviation).max()
        for rows, mean, deviation in zip(rolled, others[0], _deviation(*others), strict=True)
    ]
    statement = f"A false alarm in at most about {FALSE_ALARMS:.0%} of new {unit}s"
    if seconds:
        hourly = 1 - (1 - FALSE_ALARMS) ** (3600 / seconds)
        statement += f" of {seconds:.3g} s, and in up to {hourly:.0%} of hours"
    return DriftModel(
        statement=f"{statement}. An alarm clears after {WINDOW} calm frames.",
        features=[*BOX_FEATURES, *IMAGE_FEATURES][: every.shape[1]],
        mean=(fill + first.mean(axis=0)).tolist(),
        deviation=_deviation(first.mean(axis=0), second.mean(axis=0)).tolist(),
        window=window if length > 1 else WINDOW,
        level=conformal_quantile(np.array(peaks), exact(FALSE_ALARMS)),
        score_threshold=threshold,
    )


def _rolling(rows: Floats, window: int) -> Floats:
    window = min(window, len(rows))
    sums = np.cumsum(np.vstack([rows[:1] * 0, rows]), axis=0)
    return np.asarray((sums[window:] - sums[:-window]) / window)


def _deviation(first: Floats, second: Floats) -> Floats:
    return np.sqrt(np.maximum(second - first**2, MIN_DEVIATION**2))


class DriftMonitor:
    def __init__(self, model: DriftModel) -> None:
        self._model = model
        self._mean, self._deviation = np.array(model.mean), np.array(model.deviation)
        self._recent: deque[Floats] = deque(maxlen=model.window)
        self._calm = 0
        self.statistic = 0.0
        self.alarm = ""  # the feature that drifted and which way, or nothing

    def see(self, detections: Detections, appearance: Sequence[float] = ()) -> None:
        frame = np.zeros(len(detections), np.int64)
        boxes = box_features(detections, frame, 1, self._model.score_threshold)[0]
        self.update(np.concatenate([boxes, appearance]))

    def update(self, features: Floats) -> None:
        offset = features[: len(self._mean)] - self._mean
        self._recent.append(np.where(np.isfinite(offset), offset, 0))
        if len(self._recent) < self._model.window:
            return
        z = np.add.reduce(self._recent) / (len(self._recent) * self._deviation)
        worst = int(np.abs(z).argmax())
        self.statistic = math.fabs(z[worst])
        self._calm += 1
        if self.statistic > self._model.level + 1e-9:
            self.alarm = f"{self._model.features[worst]} is {'higher' if z[worst] > 0 else 'lower'}"
            self._calm = 0
        elif self._calm >= WINDOW:
            self.alarm = ""
