"""KITTI's rows: of an object, or of a track, which has a frame and an id before them."""

import math

from cpod_ros.recordings.annotation import Label
from cpod_ros.recordings.labels.parsing.columns import Form
from cpod_ros.recordings.labels.parsing.table import Row, Table

COLUMNS = 15  # results add a score
OBJECT, TRACKING = 0, 2  # the column of the class


def has_layout(table: Table, start: int) -> bool:
    """Whether it is wide enough, and no header puts the box elsewhere."""
    header, box = table.header, tuple(range(start + 4, start + 8))
    if header and header.box and (header.form, header.box) != (Form.CORNERS, box):
        return False
    return table.first is not None and len(table.first.cells) >= start + COLUMNS


def read_label(row: Row, start: int, track: str = "") -> Label:
    found = Label(row.text(start), row.numbers(start + 4, 4), track)
    _, width, length, x, y, z, heading = row.numbers(start + 8, 7)
    if row.number(start + 1) != 0 or z <= 0:  # truncated: its nearest corner may be out of view
        return found
    nearest = z - (abs(math.sin(heading)) * length + abs(math.cos(heading)) * width) / 2
    return found._replace(position=(x, y, max(nearest, 0)))
