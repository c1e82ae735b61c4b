"""MOTChallenge's columns, and what its class numbers mean."""

from pathlib import Path

from cpod_ros.core.class_lists import read_class_names
from cpod_ros.core.classes import IGNORE
from cpod_ros.labels.annotation import Label
from cpod_ros.labels.formats.base import TableFormat
from cpod_ros.labels.names import side_file
from cpod_ros.labels.parsing import columns
from cpod_ros.labels.parsing.box_table import BoxColumns, read_numbered
from cpod_ros.labels.parsing.columns import Form, TableHeader
from cpod_ros.labels.parsing.table import Row, Table
from cpod_ros.labels.parsing.values import as_id
from cpod_ros.labels.reading import Reading
from cpod_ros.support.ledger import Ledger

START = ["frame", "id", "left", "top", "width", "height"]
MOT15, MOT16 = [*START, "conf", "x", "y", "z"], [*START, "conf", "class", "visibility"]
MOT16_CLASSES = {1: "person", 3: "car", 4: "bicycle", 5: "motorcycle"}


def header_for(table: Table) -> TableHeader | None:
    """MOT's names for the columns that the table does not name. None if it starts otherwise."""
    given, width = table.header, len(table.first.cells) if table.first else 0
    lacks_visibility = width == len(MOT16) - 1 and all(map(str.isdecimal, table.tally(width - 1)))
    usual = MOT16 if width == len(MOT16) or lacks_visibility else MOT15
    if given is None:
        return TableHeader.of(usual + [""] * (width - len(usual)))
    if (
        given.box != (2, 3, 4, 5)
        or given.form not in (Form.SIZED, Form.UNCLEAR)
        or given.names[0] in (*columns.IMAGE, *columns.TRACK, *columns.CLASS, "name", "")
        or given.names[1] in (*columns.IMAGE, *columns.FRAME, *columns.CLASS, "name")
    ):
        return None
    return TableHeader.of(START + given.names[len(START) :] + usual[len(given.names) : width])


class ClassNumbers:
    """Named by a labels.txt beside the table, which counts from 1."""

    def __init__(self, table: Path, is_mot: bool, ledger: Ledger) -> None:
        listed = side_file(table.parent, "labels.txt")
        names = read_class_names(listed) if listed and listed != table else []
        self._is_listed, self._names = bool(names), dict(enumerate(names, 1))
        self._is_mot, self._ledger = is_mot, ledger

    def name(self, row: Row, column: int | None, is_flagged: bool) -> str:
        number = -1 if column is None else row.integer(column)
        if number == 0 and self._is_listed:
            raise row.error("has class 0, but the names in labels.txt count from 1")
        if number < 0 or (number == 0 and self._is_mot):
            if self._is_listed or not self._is_mot:
                self._ledger.note("rows with no class are taken as person", row.place)
            return "person"
        if not self._is_listed and not self._is_mot:
            return str(number)
        name = (self._names or MOT16_CLASSES).get(number)
        if name is None and not is_flagged:
            if self._is_listed:
                raise row.error(f"has class {number}, but labels.txt names {len(self._names)}")
            self._ledger.note("classes that no labels.txt names are ignore regions", row.place)
        return name or IGNORE


def read(table: Table, reading: Reading) -> bool:
    if not (table.first and table.first.is_number(1) and (header := header_for(table))):
        return False
    layout, classes = BoxColumns(header, table), ClassNumbers(table.path, True, reading.ledger)

    def label_of(row: Row) -> Label | None:
        if table.header and layout.is_blank(row):
            return None
        table.check_width(row)
        return sequence_label(row, layout, classes)

    unknown = [name for name in layout.header.names[6:8] if name not in columns.KNOWN]
    reading.ledger.leave_out("columns of unknown meaning", ", ".join(unknown), len(unknown))
    reading.first_number = first_number(table, 0)
    read_numbered(table, 0, label_of, reading)
    return True


def first_number(table: Table, column: int) -> int:
    """As in MOT, unless a table with a header shows that it counts from 0."""
    return 0 if table.header and "0" in map(as_id, table.tally(column)) else 1


def sequence_label(row: Row, layout: BoxColumns, classes: ClassNumbers) -> Label:
    box, score = layout.box(row), layout.score
    is_flagged = layout.is_ignored(row) or bool(
        score is not None and row.optional(score) and row.number(score) == 0
    )
    if layout.kind is None or row.is_number(layout.kind):
        name = classes.name(row, layout.kind, is_flagged)
    else:
        name = layout.class_of(row)
    return Label(IGNORE if is_flagged else name, box, layout.track_of(row))


FORMAT = TableFormat("MOT", read)
