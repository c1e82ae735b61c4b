"""Seeded random weights for a Darknet cfg: true timings and a real conversion, but no skill."""

from pathlib import Path

import numpy as np

from cpod_ros.detector.convert.darknet_cfg import read_cfg
from cpod_ros.support.files import write_atomically


def write_seeded_weights(cfg: Path, path: Path) -> Path:
    rng = np.random.default_rng(0)
    layers, channels, arrays = read_cfg(cfg)[1:], [], []
    for layer, following in zip(layers, [*layers[1:], None], strict=True):
        inputs = outputs = channels[-1] if channels else 3
        if layer.kind == "route":
            outputs = sum(channels[index] for index in layer.integers("layers"))
            outputs //= layer.integer("groups", 1)
        elif layer.kind == "convolutional":
            outputs, size = layer.integer("filters"), layer.integer("size")
            bias = rng.normal(0, 0.1, outputs)
            if following and following.kind == "yolo":
                bias[4 :: 5 + following.integer("classes")] = -6  # few boxes, as when trained
            arrays.append(bias)
            if layer.integer("batch_normalize", 0):
                gain = 0.3 if following and following.kind == "shortcut" else 1.2
                arrays += [rng.uniform(0.8, 1.2, outputs) * gain, rng.normal(0, 0.1, outputs)]
                arrays.append(rng.uniform(0.8, 1.2, outputs))
            fan_in = inputs * size**2
            arrays.append(rng.standard_normal(outputs * fan_in, np.float32) / fan_in**0.5)
        channels.append(outputs)
    header = np.array([0, 2, 0, 0, 0], "<i4").tobytes()
    write_atomically(path, header + b"".join(array.astype("<f4").tobytes() for array in arrays))
    return path
