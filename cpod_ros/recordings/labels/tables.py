"""Labels in one table: KITTI tracking, MOT, or any columns that a header names."""

from functools import partial
from pathlib import Path

from cpod_ros.classes import IGNORE
from cpod_ros.errors import RecordingError
from cpod_ros.recordings.annotation import Label
from cpod_ros.recordings.labels.formats import kitti, mot
from cpod_ros.recordings.labels.parsing import box_table, columns
from cpod_ros.recordings.labels.parsing.box_table import BoxColumns, naming_error
from cpod_ros.recordings.labels.parsing.table import Row, Table
from cpod_ros.recordings.labels.reading import MAX_FRAME, Reading


def read(path: Path, reading: Reading) -> None:
    table = Table(path, reading.ledger)
    if table.first is None:
        raise RecordingError(f"{path}: has no labels")
    if table.first.is_number(0) and kitti.has_layout(table, kitti.TRACKING):
        box_table.read_numbered(table, 0, partial(_kitti_label, table), reading)
    elif table.first.is_number(1) and (header := mot.header_for(table)):
        _read_mot(table, BoxColumns(header, table), reading)
    elif table.header:
        _read_by_header(table, BoxColumns(table.header, table), reading)
    else:
        raise naming_error(table)


def _kitti_label(table: Table, row: Row) -> Label:
    table.check_width(row)
    return kitti.read_label(row, kitti.TRACKING, str(row.integer(1)))


def _read_mot(table: Table, layout: BoxColumns, reading: Reading) -> None:
    classes = mot.ClassNumbers(table.path, True, reading.ledger)

    def label_of(row: Row) -> Label | None:
        if table.header and layout.is_blank(row):
            return None
        table.check_width(row)
        return _sequence_label(row, layout, classes)

    unknown = [name for name in layout.header.names[6:8] if name not in columns.KNOWN]
    reading.ledger.leave_out("columns of unknown meaning", ", ".join(unknown), len(unknown))
    reading.first_number = _first_number(table, 0)
    box_table.read_numbered(table, 0, label_of, reading)


def _read_by_header(table: Table, layout: BoxColumns, reading: Reading) -> None:
    image, frame, has_class = layout.image, layout.frame, layout.kind is not None
    if image is None and not all(row.is_number(frame) for row in table.rows()):
        image, frame = frame, None  # a column "frame" of file names
    if image is not None and has_class:
        box_table.read_named(table, image, partial(_image_label, layout), reading)
        return
    if frame is None:
        raise naming_error(table)
    classes = mot.ClassNumbers(table.path, False, reading.ledger)

    def label_of(row: Row) -> Label | None:
        return None if layout.is_blank(row) else _sequence_label(row, layout, classes)

    reading.first_number = _first_number(table, frame)
    if not has_class:
        box_table.read_numbered(table, frame, label_of, reading)
        return
    # Frame 7 may be the image 7.jpg or the seventh of a video; the pictures will show which.
    box_table.read_named(table, frame, label_of, reading)
    if all(key.isdecimal() and len(key) < 20 and int(key) <= MAX_FRAME for key in reading.named):
        numbered = {int(key) - reading.first_number: one for key, one in reading.named.items()}
        reading.numbered = numbered if len(numbered) == len(reading.named) else {}


def _first_number(table: Table, column: int) -> int:
    """As in MOT, unless a table with a header shows that it counts from 0."""
    return 0 if table.header and any(row.number(column) == 0 for row in table.rows()) else 1


def _image_label(layout: BoxColumns, row: Row) -> Label | None:
    if layout.is_blank(row):
        return None
    box, name = layout.box(row), layout.class_of(row)
    return Label(IGNORE if layout.is_ignored(row) else name, box)


def _sequence_label(row: Row, layout: BoxColumns, classes: mot.ClassNumbers) -> Label:
    box, score, track = layout.box(row), layout.score, layout.track
    is_flagged = layout.is_ignored(row) or bool(
        score is not None and row.optional(score) and row.number(score) == 0
    )
    if layout.kind is None or row.is_number(layout.kind):
        name = classes.name(row, layout.kind, is_flagged)
    else:
        name = layout.class_of(row)
    track_id = row.optional(track)
    if track is not None and row.is_number(track):
        track_id = str(row.integer(track))
    return Label(IGNORE if is_flagged else name, box, track_id)
