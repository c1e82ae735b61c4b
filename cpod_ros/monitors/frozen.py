"""Notice that the scene has stopped arriving. A real one that stands still has noise."""

import numpy as np

from cpod_ros.core.appearance import COLUMNS, ROWS, Appearance
from cpod_ros.monitors.blinded import BLANK

FROZEN_FRAMES = 4  # the nodes' default; a camera may send a frame twice or three times
BUFFERS = 32  # a hung driver may hand out so many frames in turn
# Rows of regions: all, the upper and the lower ones. The outermost may hold a caption or a logo.
BANDS = np.array([[0, 1, 1, 1, 1, 1, 0], [0, 1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 0]]).T
FROZEN_SHARES, FEWEST_REGIONS = np.array([1 / 3, 2 / 3, 2 / 3]), 3  # of those that show anything
WHOLLY, IN_PART = "the image is frozen", "a part of the image is frozen"


class Repeats:
    """Compares each frame with those before it, by the exact structure of each region."""

    def __init__(self) -> None:
        self._recent = np.full((BUFFERS, ROWS, COLUMNS), np.nan, np.float32)
        self._seen = 0

    def see(self, appearance: Appearance) -> tuple[bool, bool]:
        """Whether a good part repeats an earlier frame, and whether all but a caption does."""
        structure = appearance.structure
        shows = structure > BLANK  # blank regions repeat in any compressed picture
        is_same = (self._recent == structure) & shows
        self._recent[self._seen % BUFFERS] = structure
        self._seen += 1
        same_by_row, shown_by_row = is_same.sum(axis=2), shows.sum(axis=1)
        same, shown = (same_by_row @ BANDS).max(axis=0), shown_by_row @ BANDS
        in_part = (same > FROZEN_SHARES * shown) & (same >= FEWEST_REGIONS)
        return bool(in_part.any()), bool(0 < same[0] == shown[0])


class FrozenMonitor:
    def __init__(self, equal_frames: int) -> None:
        """0 turns it off."""
        self._needed, self._repeats, self._in_a_row = equal_frames, Repeats(), 0

    def fault(self, appearance: Appearance, parts_repeat: bool) -> str:
        """`parts_repeat` says that those of a healthy picture do, so that only the whole counts."""
        in_part, wholly = self._repeats.see(appearance)
        self._in_a_row = self._in_a_row + 1 if wholly or (in_part and not parts_repeat) else 0
        if not self._needed or self._in_a_row < max(self._needed - 1, 1):
            return ""
        return WHOLLY if wholly else IN_PART
