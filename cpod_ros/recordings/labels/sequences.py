"""MOTChallenge and KITTI: one row a box, with frames by number."""

import math
from collections.abc import Callable
from pathlib import Path

from cpod_ros.classes import IGNORE
from cpod_ros.files import read_names
from cpod_ros.recordings.annotation import Annotation, Label, check_box
from cpod_ros.recordings.labels.table import Row, read_table

MAX_FRAME = 2_000_000
KITTI_COLUMNS = 15  # of an object label; tracking puts a frame and a track id before them
MOT16_COLUMNS = 9
MOT16_CLASSES = {1: "person", 3: "car", 4: "bicycle", 5: "motorcycle"}
RRC_COLUMNS = 6


def read_mot(path: Path) -> dict[int, Annotation]:
    """gt.txt, by frame counted from 0. A labels.txt beside it names the classes."""
    listed = path.with_name("labels.txt")
    names = dict(enumerate(read_names(listed), 1)) if listed.is_file() else MOT16_CLASSES

    def label(row: Row) -> Label:
        name = "person"
        if len(row.cells) == MOT16_COLUMNS and row.number(7) > 0:
            name = names.get(row.integer(7), IGNORE)
        is_flagged = len(row.cells) > 6 and row.number(6) == 0
        return Label(IGNORE if is_flagged else name, _mot_box(row), str(row.integer(1)))

    return _by_frame(path, label, first=1)


def read_kitti_tracking(path: Path) -> dict[int, Annotation]:
    return _by_frame(path, lambda row: kitti_label(row, 2, str(row.integer(1))), first=0)


def read_detections(path: Path, name: Callable[[], str], first: int) -> dict[int, Annotation]:
    """MOT's det.txt, KITTI's results, or `frame,x1,y1,x2,y2,score`; `name` gives the class."""

    def label(row: Row) -> Label:
        if len(row.cells) == RRC_COLUMNS:
            return Label(name(), row.numbers(1, 4), score=row.number(5))
        if len(row.cells) > KITTI_COLUMNS:
            return Label(row.text(2), row.numbers(6, 4), score=row.number(KITTI_COLUMNS + 2))
        return Label(name(), _mot_box(row), score=row.number(6))

    return _by_frame(path, label, first)


def kitti_label(row: Row, start: int, track: str = "") -> Label:
    label = Label(row.text(start), row.numbers(start + 4, 4), track)
    _, width, length, x, y, z, heading = row.numbers(start + 8, 7)
    if row.number(start + 1) != 0 or z <= 0:  # truncated: its nearest corner may be out of view
        return label
    nearest = z - (abs(math.sin(heading)) * length + abs(math.cos(heading)) * width) / 2
    return label._replace(position=(x, y, max(nearest, 0)))


def _mot_box(row: Row) -> list[float]:
    left, top, width, height = row.numbers(2, 4)
    return [left, top, left + width, top + height]


def _by_frame(path: Path, label_of: Callable[[Row], Label], first: int) -> dict[int, Annotation]:
    labels: dict[int, list[Label]] = {}
    rows = read_table(path).rows
    for row in rows:
        if len(row.cells) != len(rows[0].cells):
            raise row.error(f"has {len(row.cells)} columns, but the first has {len(rows[0].cells)}")
        frame, label = row.integer(0), label_of(row)
        if not first <= frame <= MAX_FRAME:
            raise row.error(f"frame {frame} is outside {first} to {MAX_FRAME:,}")
        check_box(label, row.place)
        labels.setdefault(frame - first, []).append(label)
    return {n: Annotation.of(boxes, f"{path}, frame {n + first}") for n, boxes in labels.items()}
