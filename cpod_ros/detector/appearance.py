"""How a frame looks as a whole: what the drift monitor watches beside the boxes."""

import math

import cv2

from cpod_ros.detector.letterbox import Letterbox

ROW_STEP = 4


def appearance(frame: Letterbox) -> tuple[float, float, float]:
    """Logarithms of brightness, contrast and sharpness."""
    green = cv2.extractChannel(frame.window[::ROW_STEP], 1)
    brightness, contrast = (value.item() for value in cv2.meanStdDev(green))
    detail = cv2.norm(cv2.Sobel(green, cv2.CV_16S, 2, 0, ksize=1), cv2.NORM_L1) / green.size
    return (
        math.log(brightness + 1),
        math.log(contrast + 1),
        math.log((detail + 0.1) / (contrast + 1)),
    )
