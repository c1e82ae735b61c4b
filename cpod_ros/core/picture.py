"""A decoded frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from cpod_ros.core.boxes import Pixels, Size
from cpod_ros.support.errors import FrameError

MAX_SIDE, MAX_PIXELS = 16384, 64_000_000
MIN_OVERSAMPLING = 1.5


@dataclass(frozen=True)
class Picture:
    """Three 8-bit channels. `pixels` may be `reduction` times smaller than the frame's `size`."""

    pixels: Pixels
    size: Size
    is_rgb: bool = False
    reduction: int = 1

    @classmethod
    def from_bgr(cls, pixels: Pixels) -> "Picture":
        if not isinstance(pixels, np.ndarray):
            raise FrameError(f"expected an image as an array, not {type(pixels).__name__}")
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
            raise FrameError(f"expected (height, width, 3) uint8: {pixels.shape} {pixels.dtype}")
        return cls(pixels, (pixels.shape[1], pixels.shape[0]))

    def bgr(self) -> Pixels:
        """A copy at full size, to draw on."""
        pixels = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2BGR) if self.is_rgb else self.pixels
        return np.asarray(cv2.resize(pixels, self.size), np.uint8)


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1 or max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise FrameError(
            f"an image of {width}x{height} is outside the limits "
            f"(1 to {MAX_SIDE} px a side, {MAX_PIXELS // 10**6} megapixels)"
        )


def reduction_for(size: Size, input_size: Size) -> int:
    """How many pixels a side to average before resizing: what JPEG can skip decoding."""
    shrink = max(size[0] / input_size[0], size[1] / input_size[1])
    fitting = (f for f in (8, 4, 2) if shrink >= f * MIN_OVERSAMPLING)
    return next((f for f in fitting if size[0] % f == size[1] % f == 0), 1)
