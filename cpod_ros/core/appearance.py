"""How a frame looks, as a whole and by region: what the monitors watch beside the boxes."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cpod_ros.core.boxes import Pixels

ROW_STEP = 4
ROWS, COLUMNS = 7, 12  # of regions; an odd number, so that one row lies across the middle
THUMBNAIL = (10 * COLUMNS, 10 * ROWS)
NOISE_SHARE = 0.25  # of the edges' energy; noise runs along an edge less often than this


@dataclass(frozen=True, eq=False)
class Appearance:
    whole: tuple[float, ...]  # logarithms of brightness, contrast and sharpness
    structure: NDArray[np.float32]  # of each region, in grey levels

    @classmethod
    def of(cls, pixels: Pixels) -> "Appearance":
        return cls(_whole(pixels), _structure(pixels))

    def to_bytes(self) -> bytes:
        return np.concatenate([self.whole, self.structure.ravel()]).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Appearance":
        whole, structure = np.split(np.frombuffer(data), [-ROWS * COLUMNS])
        return cls(tuple(whole.tolist()), structure.astype(np.float32).reshape(ROWS, COLUMNS))


def _whole(pixels: Pixels) -> tuple[float, float, float]:
    green = cv2.extractChannel(pixels[::ROW_STEP], 1)
    brightness, contrast = (value.item() for value in cv2.meanStdDev(green))
    detail = cv2.norm(cv2.Sobel(green, cv2.CV_16S, 2, 0, ksize=1), cv2.NORM_L1) / green.size
    return (
        math.log(brightness + 1),
        math.log(contrast + 1),
        math.log((detail + 0.1) / (contrast + 1)),
    )


def _structure(pixels: Pixels) -> NDArray[np.float32]:
    """How strong a region's edges are.

    A second difference ignores the smooth glow of a covered lens. Its product with the next one
    along the edge ignores noise.
    """
    twice = cv2.resize(cv2.extractChannel(pixels, 1), (2 * THUMBNAIL[0], 2 * THUMBNAIL[1]))
    small = cv2.resize(twice.astype(np.float32), THUMBNAIL, interpolation=cv2.INTER_AREA)
    across = np.asarray(cv2.Sobel(small, cv2.CV_32F, 2, 0, ksize=1))
    down = np.asarray(cv2.Sobel(small, cv2.CV_32F, 0, 2, ksize=1))
    across[:, [0, -1]] = down[[0, -1]] = 0  # the border is no edge
    edges = -NOISE_SHARE * (across * across + down * down)
    edges[1:] += across[1:] * across[:-1]
    edges[:, 1:] += down[:, 1:] * down[:, :-1]
    by_region = cv2.resize(edges, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
    return np.sqrt(np.maximum(by_region, 0), dtype=np.float32)
