"""Notice a lens that is covered or dazzled, wholly or in part."""

import math
from collections.abc import Sequence

import numpy as np

from cpod_ros.appearance import COLUMNS, ROWS, Appearance
from cpod_ros.boxes import Floats
from cpod_ros.conformal.file.picture_model import WINDOWS, PictureModel

BLANK = 2.2  # grey levels of structure; covers show under 1
# A window is watched if the calibration always shows this much in it. A corner needs more, since
# sky and road are often blank.
WATCHED, WATCHED_IN_A_CORNER = 2.0, 8.0
COVERED_SHARE = 0.25  # of the least that the calibration shows
BLIND_CONTRAST = math.log(3 + 1)  # a deviation of 3 grey levels
ODD_FRAMES = 0.005  # this share of the calibration's may have been covered too
CONTRAST = 1  # its place in `Appearance.whole`

_NUMBERS = np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS)
_REGIONS = np.array([np.resize(_NUMBERS[window], _NUMBERS.size) for window in WINDOWS])
_IS_CORNER = np.array(
    [
        ROWS // 2 not in range(ROWS)[rows] and _NUMBERS[0, columns].size < COLUMNS
        for rows, columns in WINDOWS
    ]
)
# Without a calibration's pictures, only the large windows around the middle row count.
_UNCALIBRATED = np.array(
    [BLANK if _NUMBERS[w].size >= 20 and w[0].start + w[0].stop == ROWS else 0.0 for w in WINDOWS]
)


def window_structure(appearance: Appearance) -> Floats:
    """Of each window, that of its richest region."""
    return np.asarray(appearance.structure.take(_REGIONS).max(axis=1))


def is_wholly_blank(appearance: Appearance) -> bool:
    """But for the top and the bottom, where a recorder may write the time."""
    return appearance.whole[CONTRAST] < BLIND_CONTRAST or appearance.structure[1:-1].max() < BLANK


def least_structure(clean: Sequence[Floats]) -> list[float]:
    """From the `window_structure` of each of the calibration's frames."""
    lowest = np.sort(clean, axis=0)[int(ODD_FRAMES * len(clean))].astype(float)
    is_watched = lowest > np.where(_IS_CORNER, WATCHED_IN_A_CORNER, WATCHED)
    least = np.where(is_watched, np.minimum(COVERED_SHARE * lowest, BLANK), 0.0)
    return list(least.round(2).tolist())


class BlindnessMonitor:
    def __init__(self, model: PictureModel | None) -> None:
        self._least = np.array(model.least_structure) if model else _UNCALIBRATED

    def fault(self, appearance: Appearance) -> str:
        if is_wholly_blank(appearance):
            return "the image is blinded"
        if (window_structure(appearance) < self._least).any():
            return "a part of the image is blinded"
        return ""
