"""KITTI's rows: of an object, or of a track, which has a frame and an id before them."""

import math

from cpod_ros.labels.annotation import Label
from cpod_ros.labels.formats.base import TableFormat
from cpod_ros.labels.formats.yolo import MAX_SHARE
from cpod_ros.labels.parsing.box_table import read_numbered
from cpod_ros.labels.parsing.columns import Form
from cpod_ros.labels.parsing.table import Row, Table
from cpod_ros.labels.reading import Reading

COLUMNS = 15  # results add a score
HALF_VIEW = 0.88  # sideways for each metre ahead, at the wider side of KITTI's images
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
    if min(width, length) <= 0:  # DontCare, and files that have only boxes
        return found
    along, across = length / 2, width / 2
    cos, sin = math.cos(heading), math.sin(heading)
    corners = [
        (x + a * cos + b * sin, z - a * sin + b * cos)
        for a, b in ((along, across), (along, -across), (-along, -across), (-along, across))
    ]
    half_width = abs(cos) * along + abs(sin) * across
    is_truncated = row.number(start + 1) != 0
    nearest = _nearest_in_view(corners) if is_truncated else min(depth for _, depth in corners)
    return found._replace(position=(x, y, nearest, half_width)) if nearest > 0 else found


def _nearest_in_view(corners: list[tuple[float, float]]) -> float:
    """The least depth of a footprint's outline within the field of view, or 0 if none is."""
    depths = [z for x, z in corners if abs(x) <= HALF_VIEW * z]
    for (x1, z1), (x2, z2) in zip(corners, corners[1:] + corners[:1], strict=True):
        for edge in (-HALF_VIEW, HALF_VIEW):
            first, second = x1 - edge * z1, x2 - edge * z2
            if first * second < 0:
                depths.append(z1 + (z2 - z1) * first / (first - second))
    return min((depth for depth in depths if depth > 0), default=0.0)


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
