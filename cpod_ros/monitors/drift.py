"""Without labels, notice that the input is no longer like the calibration's."""

import math
import operator
from collections import deque
from collections.abc import Sequence

from cpod_ros.core.boxes import Detections
from cpod_ros.margins.drift_model import DriftModel

BOX_FEATURES = ("count", "score", "size")
IMAGE_FEATURES = ("brightness", "contrast", "sharpness")
WINDOW = 20
# A change is gross when a feature lies this far outside the calibration's range for a few frames.
# All but the score are logarithms. An empty road is no fault, so the count gets much room.
GROSS = {
    "count": math.log(5),
    "score": 0.2,
    "size": math.log(3),
    "brightness": math.log(1.6),
    "contrast": math.log(1.6),
    "sharpness": math.log(1.6),
}
GROSS_FRAMES = 4


# A frame's few numbers are plain floats: numpy's calls would delay its boxes more than the sums do.
def box_features(detections: Detections, threshold: float) -> list[float]:
    """BOX_FEATURES of one frame. Without a box, its score and size are NaN."""
    boxes = zip(detections.score.tolist(), detections.xyxy.tolist(), strict=True)
    kept = [
        (score, math.log(max(y2 - y1, 1))) for score, (_, y1, _, y2) in boxes if score > threshold
    ]
    if not kept:
        return [0.0, math.nan, math.nan]
    return [math.log1p(len(kept)), *(sum(each) / len(kept) for each in zip(*kept, strict=True))]


class DriftMonitor:
    def __init__(self, model: DriftModel) -> None:
        self.model = model
        self._means = [] if model.level is None else [_RollingMean(model.window, model.deviation)]
        if self._means and model.slow_window:
            self._means.append(_RollingMean(model.slow_window, model.slow_deviation))
        self._bounds = [
            (low - GROSS.get(name, math.inf), high + GROSS.get(name, math.inf))
            for name, (low, high) in zip(model.features, model.usual, strict=True)
        ]
        self._outside = [0] * len(self._bounds)  # for how many frames in a row
        self._calm = 0
        self.statistic = 0.0  # the highest standardized rolling mean
        self.alarm = ""  # the feature that drifted and which way, or nothing

    def see(self, detections: Detections, appearance: Sequence[float] = ()) -> None:
        self.update([*box_features(detections, self.model.score_threshold), *appearance])

    def update(self, features: Sequence[float]) -> None:
        """A model may lack the image's features, and so may a frame."""
        fine, gross = self._fine_change(features), self._gross_change(features)
        self._calm += 1
        if gross or fine:
            self.alarm, self._calm = gross or fine, 0
        elif self._calm >= WINDOW:
            self.alarm = ""

    def _gross_change(self, features: Sequence[float]) -> str:
        change = ""
        for index, (value, (low, high)) in enumerate(zip(features, self._bounds, strict=False)):
            self._outside[index] = self._outside[index] + 1 if value < low or value > high else 0
            if self._outside[index] >= GROSS_FRAMES:
                change = change or self._in_words(index, value > high)
        return change

    def _fine_change(self, features: Sequence[float]) -> str:
        if self.model.level is None:
            return ""
        known = zip(features, self.model.mean, strict=False)
        offset = [value - mean if math.isfinite(value) else 0.0 for value, mean in known]
        z = [value for mean in self._means for value in mean.standardized_with(offset)]
        worst = max(range(len(z)), key=lambda index: abs(z[index]))
        self.statistic = abs(z[worst])
        if self.statistic <= self.model.level + 1e-9:
            return ""
        return self._in_words(worst % len(offset), z[worst] > 0)

    def _in_words(self, feature: int, is_higher: bool) -> str:
        return f"{self.model.features[feature]} is {'higher' if is_higher else 'lower'}"


class _RollingMean:
    def __init__(self, window: int, deviation: list[float]) -> None:
        self._window, self._scale = window, [window * each for each in deviation]
        self._recent: deque[list[float]] = deque()
        self._sum = [0.0] * len(deviation)

    def standardized_with(self, offset: list[float]) -> list[float]:
        """Zeros until the window is full."""
        self._recent.append(offset)
        self._sum = list(map(operator.add, self._sum, offset))
        if len(self._recent) < self._window:
            return [0.0] * len(offset)
        standardized = list(map(operator.truediv, self._sum, self._scale))
        self._sum = list(map(operator.sub, self._sum, self._recent.popleft()))
        return standardized
