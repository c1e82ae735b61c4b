"""Notice a lens that is covered or dazzled, wholly or in part."""

import math
from collections.abc import Sequence

import numpy as np

from cpod_ros.core.appearance import COLUMNS, ROWS, Appearance
from cpod_ros.core.boxes import Floats
from cpod_ros.margins.picture_model import WINDOWS, PictureModel

COVER, BLANK = 1.0, 2.2  # grey levels of structure, under which a cover and a plain wall stay
# A window is watched if the calibration always shows this much in it. A small one is more often
# blank by chance, and the sky most of all.
WATCHED, WATCHED_IF_SMALL, WATCHED_IN_THE_SKY = 2.0, 4.0, 8.0
LARGE = 20  # regions
BLANK_FRAMES = 3  # in a row; plain road or a passing vehicle blanks a window for a moment too
COVERED_SHARE = 0.25  # of the least that the calibration shows
BLIND_CONTRAST = math.log(3 + 1)  # a deviation of 3 grey levels
ODD_FRAMES = 0.005  # this share of the calibration's may have been covered too
CONTRAST = 1  # its place in `Appearance.whole`

_NUMBERS = np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS)
_REGIONS = np.array([np.resize(_NUMBERS[window], _NUMBERS.size) for window in WINDOWS])
_IS_LARGE = np.array([_NUMBERS[window].size >= LARGE for window in WINDOWS])
_IS_SKY = np.array([rows.stop <= ROWS // 2 for rows, _ in WINDOWS])
_WATCHED_FROM = np.select([_IS_LARGE, _IS_SKY], [WATCHED, WATCHED_IN_THE_SKY], WATCHED_IF_SMALL)
# Large windows around the middle row are so seldom blank that they count at once, and even
# without a calibration's pictures.
_IS_SURE = _IS_LARGE & [rows.start + rows.stop == ROWS for rows, _ in WINDOWS]


def window_structure(appearance: Appearance) -> Floats:
    """Of each window, that of its richest region."""
    return np.asarray(appearance.structure.take(_REGIONS).max(axis=1))


def is_wholly_blank(appearance: Appearance) -> bool:
    """But for the top and the bottom, where a recorder may write the time."""
    return appearance.whole[CONTRAST] < BLIND_CONTRAST or appearance.structure[1:-1].max() < BLANK


def least_structure(clean: Sequence[Floats]) -> list[float]:
    """From the `window_structure` of each of the calibration's frames."""
    lowest = np.sort(clean, axis=0)[int(ODD_FRAMES * len(clean))].astype(float)
    least = np.where(lowest > _WATCHED_FROM, np.clip(COVERED_SHARE * lowest, COVER, BLANK), 0.0)
    return list(least.round(2).tolist())


class BlindnessMonitor:
    def __init__(self, model: PictureModel | None) -> None:
        self._least = np.array(model.least_structure) if model else BLANK * _IS_SURE
        self._blank_for = np.zeros(len(WINDOWS), int)  # frames

    def fault(self, appearance: Appearance) -> str:
        is_blank = window_structure(appearance) < self._least
        self._blank_for = (self._blank_for + 1) * is_blank
        if is_wholly_blank(appearance):
            return "the image is blinded"
        if (is_blank & _IS_SURE).any() or self._blank_for.max() >= BLANK_FRAMES:
            return "a part of the image is blinded"
        return ""
