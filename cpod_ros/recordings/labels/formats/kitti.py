"""KITTI's rows: of an object, or of a track, which has a frame and an id before them."""

import math

from cpod_ros.recordings.annotation import Label
from cpod_ros.recordings.labels.formats.base import TableFormat
from cpod_ros.recordings.labels.formats.yolo import MAX_SHARE
from cpod_ros.recordings.labels.parsing.box_table import read_numbered
from cpod_ros.recordings.labels.parsing.columns import Form
from cpod_ros.recordings.labels.parsing.table import Row, Table
from cpod_ros.recordings.labels.reading import Reading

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


def read_objects(table: Table, reading: Reading) -> bool:
    """A YOLO polygon may be just as wide, but has neither a class's name nor pixels."""
    row = table.first
    if not row or not has_layout(table, OBJECT) or len(row.cells) > COLUMNS + 1:
        return False
    if row.is_number(0) and row.number(6) <= MAX_SHARE:
        return False
    reading.add_file(table.path, (read_label(row, OBJECT) for row in table.rows()))
    return True


def read_tracks(table: Table, reading: Reading) -> bool:
    def label_of(row: Row) -> Label:
        table.check_width(row)
        return read_label(row, TRACKING, str(row.integer(1)))

    if is_ours := bool(table.first and table.first.is_number(0) and has_layout(table, TRACKING)):
        read_numbered(table, 0, label_of, reading)
    return is_ours


OBJECTS = TableFormat("KITTI", read_objects, per_image=True)
TRACKS = TableFormat("KITTI tracking", read_tracks)
