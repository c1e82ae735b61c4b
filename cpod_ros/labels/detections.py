"""A detector's boxes in a table: MOT's det.txt, KITTI's results, or as a header names them."""

from collections.abc import Callable
from pathlib import Path

from cpod_ros.labels.annotation import Annotation, Label
from cpod_ros.labels.formats import kitti, mot
from cpod_ros.labels.parsing import box_table
from cpod_ros.labels.parsing.box_table import BoxColumns
from cpod_ros.labels.parsing.columns import TableHeader
from cpod_ros.labels.parsing.table import Row, Table
from cpod_ros.labels.reading import Reading
from cpod_ros.support.errors import RecordingError

RRC = ["frame", "x1", "y1", "x2", "y2", "score"]


def read_detections(path: Path, name: Callable[[], str], first: int) -> dict[int, Annotation]:
    """By frame, counted from 0. `name` gives the class of rows that have none."""
    reading = Reading(path)
    reading.first_number = first
    table = Table(path, reading.ledger)

    def kitti_label(row: Row) -> Label:
        table.check_width(row)
        score = row.number(kitti.TRACKING + kitti.COLUMNS)
        return Label(row.text(kitti.TRACKING), row.numbers(6, 4), score=score)

    if kitti.has_layout(table, kitti.TRACKING):
        box_table.read_numbered(table, 0, kitti_label, reading)
    elif table.first:
        _read_columns(table, BoxColumns(_header_of(table), table), name, reading)
    else:
        reading.ledger.note("files with no detection", path.name)
    reading.ledger.report()
    return reading.numbered


def _header_of(table: Table) -> TableHeader:
    if table.header:
        return mot.header_for(table) or table.header
    width = len(table.first.cells) if table.first else 0
    return TableHeader.of(RRC if width == len(RRC) else [*mot.START, "score", *[""] * width])


def _read_columns(
    table: Table, layout: BoxColumns, name: Callable[[], str], reading: Reading
) -> None:
    frame, score = layout.frame, layout.score
    if frame is None or score is None:
        raise RecordingError(f"{table.path}: detections need columns named frame and score")
    # Detectors of one class fill that column with -1, 0 or 1.
    has_classes = layout.kind is not None and not any(
        table.tally(layout.kind).keys() <= {filler, ""} for filler in ("-1", "0", "1")
    )

    def label_of(row: Row) -> Label | None:
        if not table.header:
            table.check_width(row)
        elif layout.is_blank(row):
            return None
        kind = layout.class_of(row) if has_classes else name()
        if has_classes and layout.kind is not None and row.is_number(layout.kind):
            kind = str(row.integer(layout.kind))
            reading.ledger.note("boxes whose class is a number keep it as their name", row.place)
        return Label(kind, layout.box(row), score=row.number(score))

    box_table.read_numbered(table, frame, label_of, reading)
