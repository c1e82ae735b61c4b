"""What two rewrites gain. Each is a second way to compute a result, and is kept only for 5%."""

import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import common
import numpy as np

from cpod_ros.conformal.scores import network
from cpod_ros.conformal.scores.base import Fits, Score
from cpod_ros.conformal.scores.registry import SCORES
from cpod_ros.core.boxes import Detections, Floats, Ints
from cpod_ros.detector import providers
from cpod_ros.detector.detector import Detector
from cpod_ros.margins.margins import Margins


class PlainAdaptiveScore(Score):
    """The adaptive score by the forward pass that fitting uses."""

    def __init__(self, fits: Fits) -> None:
        self._model = model = fits.network
        self._features = network.Features(len(model.classes), model.image_size, model.uses_context)
        self._spread = np.array(model.mean), np.array(model.deviation)
        self._layers = [np.array(layer) for layer in (model.profile, model.hidden, model.output)]

    def shift_and_scale(self, found: Detections, group: Ints, lengths: Floats) -> Any:
        x = network.standardize(self._features(found, group, lengths), *self._spread)
        outputs = network.forward(x, self._layers, self._model.uses_context)[1]
        shift, scale = network.shift_and_scale(outputs)
        return (shift - self._model.tilt * scale * outputs[:, 4:]) * lengths, scale * lengths


def compare(title: str, runs: list[Callable[[], object]], rounds: int) -> None:
    times = np.empty((rounds, 2))
    for place in np.ndindex(times.shape):
        start = time.perf_counter()
        runs[place[1]]()
        times[place] = (time.perf_counter() - start) * 1e3
    fast, plain = np.median(times, axis=0)
    print(f"{title}: {fast:.3f} ms with, {plain:.3f} ms without; {plain / fast:.2f} times as fast")


def main() -> None:
    size = common.RESOLUTIONS["720p"]
    (image,), detector = common.frames(size, 1), Detector(common.model(), provider="cpu")
    with mock.patch.object(providers, "with_winograd", lambda graph: graph):
        direct = Detector(common.model(), provider="cpu")
    compare("Winograd, a frame", [lambda: detector(image), lambda: direct(image)], 150)

    folded = common.timing_margins(detector, size)
    with mock.patch.dict(SCORES, adaptive=PlainAdaptiveScore):
        plain = Margins(folded.contents)
    boxes = folded.apply(detector(image)).detections
    boxes = boxes[np.arange(20) % len(boxes)]
    assert np.allclose(folded.apply(boxes).xyxy, plain.apply(boxes).xyxy, atol=0.01)
    runs = [lambda: folded.apply(boxes), lambda: plain.apply(boxes)]
    compare("The folded pass, Margins.apply on 20 boxes", runs, 5000)


if __name__ == "__main__":
    main()
