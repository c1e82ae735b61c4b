"""What a margins file holds of how its camera's pictures look, region by region."""

from pydantic import Field

from cpod_ros.core.appearance import COLUMNS
from cpod_ros.support.record import Record


def _windows(
    height: int, width: int, first_row: int, last_row: int, side_columns: int = 0
) -> list[tuple[slice, slice]]:
    """Every place for such a block, without so many columns at each side."""
    return [
        (slice(top, top + height), slice(left, left + width))
        for top in range(first_row, last_row + 2 - height)
        for left in range(side_columns, COLUMNS - side_columns + 1 - width)
    ]


# Blocks of regions, of which a cover hides at least one.
WINDOWS = [
    *_windows(3, 3, 2, 4),
    *_windows(5, 2, 1, 5),
    *_windows(3, 7, 2, 4),
    *_windows(5, 4, 1, 5),
    *_windows(3, 5, 0, 2),
    *_windows(3, 5, 4, 6),
    *_windows(3, COLUMNS, 0, 6),
    *_windows(4, COLUMNS, 0, 6),
    # The horizon and the way ahead, where a small cover hides what matters most.
    *_windows(1, COLUMNS, 3, 4),
    *_windows(2, COLUMNS, 5, 6),
    *_windows(4, 2, 3, 6, side_columns=3),
    *_windows(3, 4, 4, 6, side_columns=3),
]


class PictureModel(Record):
    # For each of WINDOWS: under this structure it is covered. 0 where clean pictures are blank too.
    least_structure: list[float] = Field(min_length=len(WINDOWS), max_length=len(WINDOWS))
    parts_repeat: bool  # from one clean frame to the next, as a simulator's or a video codec's do
