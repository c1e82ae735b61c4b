"""A table with a box in each row, read by the names of its columns."""

import re
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from cpod_ros.labels.annotation import Label, check_box
from cpod_ros.labels.census import Census
from cpod_ros.labels.parsing import columns, shapes
from cpod_ros.labels.parsing.columns import Form, TableHeader
from cpod_ros.labels.parsing.table import Row, Table
from cpod_ros.labels.parsing.values import as_id, is_set
from cpod_ros.labels.reading import MAX_FRAME, Reading
from cpod_ros.support.errors import RecordingError

Key = TypeVar("Key", str, int)


class BoxColumns:
    """Where a table keeps each part of a label."""

    def __init__(self, header: TableHeader, table: Table) -> None:
        if header.form in (None, Form.UNCLEAR):
            raise naming_error(table, header.form)
        self.header = header
        self.image, self.frame = header.find(*columns.IMAGE), header.find(*columns.FRAME)
        self.kind, self.track = header.find(*columns.CLASS), header.find(*columns.TRACK)
        self.score, self.angle = header.find(*columns.SCORE), header.find(*columns.ANGLE)
        self.keep, self.ignore = header.find(*columns.KEEP_FLAG), header.find(*columns.IGNORE_FLAG)
        if self.image is None and self.frame is None:
            self.image = header.find("name")
        elif self.kind is None:
            self.kind = header.find("name")
        counts = Counter(header.names)
        for column in (*header.box, self.image, self.frame, self.kind):
            if column is not None and counts[header.names[column]] > 1:
                raise RecordingError(f"{table.path}: has two columns named {header.names[column]}")

    def is_blank(self, row: Row) -> bool:
        """Such a row marks its image as holding nothing."""
        return not any(map(row.optional, (self.kind, *self.header.box)))

    def box(self, row: Row) -> shapes.Box:
        if len(row.cells) > (named := len(self.header.names)):
            raise row.error(f"has {len(row.cells)} columns, but the header names {named}")
        if self.angle is not None and row.optional(self.angle) and row.number(self.angle):
            raise row.error("the box is rotated in an unknown way; give upright boxes or corners")
        values = [row.number(column) for column in self.header.box]
        if len(values) > 4:
            return shapes.around(values[::2], values[1::2])
        x, y, third, fourth = values
        if self.header.form is Form.CENTRED:
            return shapes.centred(x, y, third, fourth)
        if self.header.form is Form.SIZED:
            return x, y, x + third, y + fourth
        return x, y, third, fourth

    def class_of(self, row: Row) -> str:
        if not row.optional(self.kind):
            raise row.error("names no class")
        return _without_point(row.optional(self.kind))

    def track_of(self, row: Row) -> str:
        return as_id(row.optional(self.track))

    def is_ignored(self, row: Row) -> bool:
        return _flag(row, self.ignore) is True or _flag(row, self.keep) is False


def _without_point(cell: str) -> str:
    """A spreadsheet writes 7 as 7.0. Leading zeros stay, as they may be part of a name."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell) if cell.endswith("0") else cell


def _flag(row: Row, column: int | None) -> bool | None:
    if column is not None and row.is_number(column):
        return row.number(column) != 0
    return is_set(row.optional(column), row.place) if row.optional(column) else None


def naming_error(table: Table, form: Form | None = None) -> RecordingError:
    cause = "x and y could be a corner or the centre: " if form is Form.UNCLEAR else ""
    return RecordingError(
        f"{table.path}: {cause}name the columns image (or frame), class, x1, y1, x2, y2 "
        "(or left, top, width, height)"
    )


def _check_size(table: Table, column: int) -> None:
    rows = table.tally(column)
    Census(len(rows), rows.total(), max(rows.values(), default=0)).check(table.path)


def group_rows(
    table: Table,
    key_of: Callable[[Row], Key],
    label_of: Callable[[Row], Label | None],
    reading: Reading,
) -> dict[Key, list[Label]]:
    """Labels by image or frame. One whose rows give no label is empty."""
    groups: dict[Key, list[Label]] = {}
    for row in table.rows():
        label, key = label_of(row), key_of(row)
        if key not in groups:
            groups[key] = []
            reading.hold(str(key))
        if label:
            check_box(label, row.place)
            groups[key].append(label)
            reading.hold(label.name, label.id)
    return groups


def read_named(
    table: Table, column: int, label_of: Callable[[Row], Label | None], reading: Reading
) -> None:
    def image_of(row: Row) -> str:
        if not row.optional(column):
            raise row.error("names no image")
        return _without_point(row.text(column))

    _check_size(table, column)
    groups = group_rows(table, image_of, label_of, reading)
    for name in list(groups):
        reading.add(name, groups.pop(name))


def read_numbered(
    table: Table, column: int, label_of: Callable[[Row], Label | None], reading: Reading
) -> None:
    def frame_of(row: Row) -> int:
        if not reading.first_number <= (frame := row.integer(column)) <= MAX_FRAME:
            raise row.error(f"frame {frame} is outside {reading.first_number} to {MAX_FRAME:,}")
        return frame

    _check_size(table, column)
    for cell in table.tally(column):
        if cell.isdecimal() and float(cell) > MAX_FRAME:
            limits = f"{reading.first_number} to {MAX_FRAME:,}"
            raise RecordingError(f"{table.path}: frame {cell[:40]} is outside {limits}")
    groups = group_rows(table, frame_of, label_of, reading)
    for frame in list(groups):
        reading.add_numbered(frame, groups.pop(frame))
