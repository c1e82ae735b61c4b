"""Any table whose header names its columns, with a row for each box."""

from functools import partial

from cpod_ros.core.classes import IGNORE
from cpod_ros.labels.annotation import Label
from cpod_ros.labels.formats.base import TableFormat
from cpod_ros.labels.formats.mot import ClassNumbers, first_number, sequence_label
from cpod_ros.labels.parsing.box_table import BoxColumns, read_named, read_numbered
from cpod_ros.labels.parsing.table import Row, Table, is_number
from cpod_ros.labels.reading import MAX_FRAME, Reading


def read(table: Table, reading: Reading) -> bool:
    if not table.header:
        return False
    layout = BoxColumns(table.header, table)
    image, frame = layout.image, layout.frame
    if image is None and frame is not None and not all(map(is_number, table.tally(frame))):
        image, frame = frame, None  # a column "frame" of file names
    if image is not None and layout.kind is not None:
        read_named(table, image, partial(_image_label, layout), reading)
    elif frame is not None:
        _read_sequence(table, layout, frame, reading)
    else:
        return False
    return True


def _read_sequence(table: Table, layout: BoxColumns, frame: int, reading: Reading) -> None:
    classes = ClassNumbers(table.path, False, reading.ledger)

    def label_of(row: Row) -> Label | None:
        return None if layout.is_blank(row) else sequence_label(row, layout, classes)

    reading.first_number = first_number(table, frame)
    if layout.kind is None:
        read_numbered(table, frame, label_of, reading)
        return
    # Frame 7 may be the image 7.jpg or the seventh of a video; the pictures will show which.
    read_named(table, frame, label_of, reading)
    if all(key.isdecimal() and len(key) < 20 and int(key) <= MAX_FRAME for key in reading.named):
        numbered = {int(key) - reading.first_number: one for key, one in reading.named.items()}
        reading.numbered = numbered if len(numbered) == len(reading.named) else {}


def _image_label(layout: BoxColumns, row: Row) -> Label | None:
    if layout.is_blank(row):
        return None
    box, name = layout.box(row), layout.class_of(row)
    return Label(IGNORE if layout.is_ignored(row) else name, box, layout.track_of(row))


FORMAT = TableFormat("CSV", read)
