"""Without labels, notice that the input is no longer like the calibration's."""

import math
import operator
from collections import deque
from collections.abc import Iterable, Sequence

from cpod_ros.boxes import Detections
from cpod_ros.conformal.file.drift_model import DriftModel

BOX_FEATURES = ("count", "score", "size")
IMAGE_FEATURES = ("brightness", "contrast", "sharpness")
WINDOW = 20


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
        self._means = [_RollingMean(model.window, model.deviation)]
        if model.slow_window:
            self._means.append(_RollingMean(model.slow_window, model.slow_deviation))
        self._calm = 0
        self.statistic = 0.0
        self.alarm = ""  # the feature that drifted and which way, or nothing

    def see(self, detections: Detections, appearance: Sequence[float] = ()) -> None:
        self.update([*box_features(detections, self.model.score_threshold), *appearance])

    def update(self, features: Iterable[float]) -> None:
        known = zip(features, self.model.mean, strict=False)  # a model may lack the image's
        offset = [value - mean if math.isfinite(value) else 0.0 for value, mean in known]
        z = [value for mean in self._means for value in mean.standardized_with(offset)]
        worst = max(range(len(z)), key=lambda index: abs(z[index]))
        self.statistic = abs(z[worst])
        self._calm += 1
        if self.statistic > self.model.level + 1e-9:
            feature = self.model.features[worst % len(offset)]
            self.alarm, self._calm = f"{feature} is {'higher' if z[worst] > 0 else 'lower'}", 0
        elif self._calm >= WINDOW:
            self.alarm = ""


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
