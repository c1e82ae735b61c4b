"""YOLO's rows: a class number, then a box, a box with keypoints, or a polygon."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from cpod_ros.core.class_lists import YAML_SUFFIXES, read_names_by_number, read_yaml_entry
from cpod_ros.core.classes import canonical
from cpod_ros.labels.annotation import Label
from cpod_ros.labels.formats.base import TableFormat
from cpod_ros.labels.names import side_file
from cpod_ros.labels.parsing import shapes
from cpod_ros.labels.parsing.columns import Form
from cpod_ros.labels.parsing.table import Row, Table
from cpod_ros.labels.parsing.values import as_id
from cpod_ros.labels.reading import ImageInfo, Reading
from cpod_ros.support.errors import CpodError, RecordingError
from cpod_ros.support.ledger import Ledger

NAME_FILES = (
    "classes.txt",
    "obj.names",
    "data.yaml",
    "dataset.yaml",
    "data.yml",
    "classes.names",
    "_darknet.labels",
)
BOX_COLUMNS = 5
MAX_SHARE = 1.5
TRACK = re.compile(r"\d+|-1|([2-9]|[1-9]\d+)\.0+")  # 1.0 is a score


@dataclass(frozen=True)
class Description:
    """What is known of one folder of label files."""

    folder: Path
    names: dict[int, str] | None
    keypoint_columns: int

    @classmethod
    def find(cls, folders: list[Path]) -> "Description":
        """The first of these folders that names the classes decides."""
        files = [file for f in folders for name in NAME_FILES if (file := side_file(f, name))]
        yaml = next((file for file in files if file.suffix.lower() in YAML_SUFFIXES), None)
        names = read_names_by_number(files[0]) if files else None
        if names:
            _refuse_other_numbers(names, files)
        return cls(folders[0], names, _keypoint_columns(yaml) if yaml else 0)

    @cached_property
    def has_polygons(self) -> bool:
        """A triangle that ends on the image's edge looks like a box with a score and track 1."""
        for file in self.folder.glob("*.[tT][xX][tT]"):
            with suppress(CpodError):  # its own turn will name the cause
                for row in Table(file, Ledger(file)).rows():
                    rest = row.cells[BOX_COLUMNS:]
                    if len(rest) > 2 or (len(rest) == 2 and not TRACK.fullmatch(rest[1])):
                        return True
        return False


def _refuse_other_numbers(names: dict[int, str], files: list[Path]) -> None:
    """`names` are those of the first file."""
    number_of = {canonical(name): number for number, name in names.items()}
    for file in (each for each in files[1:] if each.parent == files[0].parent):
        others: dict[int, str] = {}
        with suppress(CpodError):  # it need not name any class
            others = read_names_by_number(file)
        for number, name in others.items():
            if (first := number_of.get(canonical(name), number)) != number:
                raise RecordingError(
                    f"{files[0]}: {name} is class {first} here, but {number} in {file.name}; "
                    "remove the file that is wrong"
                )


def _keypoint_columns(yaml: Path) -> int:
    shape = read_yaml_entry(yaml, "kpt_shape") or ""
    sides = re.findall(r"\b\d{1,4}\b", str(shape))
    if len(sides) != 2 and str(shape).lower() not in ("", "null", "none", "~", "false"):
        raise RecordingError(f"{yaml}: kpt_shape must be two numbers, such as [17, 3]")
    return int(sides[0]) * int(sides[1]) if sides else 0


def read(table: Table, reading: Reading) -> bool:
    header, own, top = table.header, table.path.parent, reading.path
    if own not in reading.by_folder:
        around = [own, top, top / "labels", *top.resolve().parents[:2]]
        reading.by_folder[own] = Description.find(around)
    is_usual = header and header.box == (1, 2, 3, 4) and header.form in (Form.CENTRED, Form.UNCLEAR)
    if header and header.box and not is_usual:
        raise RecordingError(f"{table.path}: its header names other columns than YOLO's or KITTI's")
    labels = (_label(row, reading.by_folder[own], reading.ledger) for row in table.rows())
    reading.add_file(table.path, labels, ImageInfo(is_relative=True))
    return True


def _label(row: Row, description: Description, ledger: Ledger) -> Label:
    if len(row.cells) < BOX_COLUMNS:
        raise row.error(f"has {len(row.cells)} columns; a YOLO box has 5 and a KITTI label 15")
    index, names = row.integer(0), description.names
    row, track = _without_track(row, description)
    if len(row.cells) <= BOX_COLUMNS + 1 or description.keypoint_columns or _has_keypoints(row):
        _account_for_rest(row, ledger)
        box = shapes.centred(*_shares(row, 4))
    else:
        box = _around_polygon(row)
    if names is None:
        listed = ", ".join(NAME_FILES[:3])
        raise row.error(f"the classes have no names: put one of {listed} beside it")
    if index not in names:
        raise row.error(f"class {index} is not among the {len(names)} names")
    return Label(names[index], box, track)


def _without_track(row: Row, description: Description) -> tuple[Row, str]:
    """CVAT and Ultralytics put a track's number last, Ultralytics after any score."""
    extra, last = len(row.cells) - BOX_COLUMNS, row.cells[-1]
    if not TRACK.fullmatch(last):
        return row, ""
    if description.keypoint_columns:
        is_track = extra == 1 or extra - description.keypoint_columns in (1, 2)
    elif extra == 2:
        is_track = float(last) > 1 or (last == "1" and not description.has_polygons)
    else:
        is_track = extra == 1 or (extra % 2 == 1 and not _has_keypoints(row))
    return (replace(row, cells=row.cells[:-1]), as_id(last)) if is_track else (row, "")


def _shares(row: Row, count: int) -> list[float]:
    values = row.numbers(1, count)
    if max(values) > MAX_SHARE:
        raise row.error("YOLO boxes are shares of the image, 0 to 1; these look like pixels")
    return values


def _account_for_rest(row: Row, ledger: Ledger) -> None:
    if len(row.cells) > BOX_COLUMNS + 1:
        ledger.leave_out("the keypoints of boxes", row.place)
    elif len(row.cells) > BOX_COLUMNS:
        if row.is_number(BOX_COLUMNS) and not 0 <= row.number(BOX_COLUMNS) <= 1:
            raise row.error("its sixth column looks like a rotation; give the four corners")
        ledger.leave_out("sixth columns, taken as a score and not a rotation", row.place)


def _has_keypoints(row: Row) -> bool:
    """A keypoint is x, y and a visibility of 0, 1 or 2."""
    rest = row.numbers(BOX_COLUMNS, len(row.cells) - BOX_COLUMNS)
    flags = rest[2::3]
    if len(rest) % 3 or not set(flags) <= {0, 1, 2}:
        return False
    if len(rest) % 2 or 2 in flags or not any(rest):
        return True
    if len(flags) > 2:
        raise row.error(
            "could be a polygon or keypoints; for keypoints, put kpt_shape in data.yaml"
        )
    return False


def _around_polygon(row: Row) -> shapes.Box:
    """An oriented box is a polygon of four corners."""
    corners, extra = divmod(len(row.cells) - 1, 2)
    if extra:
        raise row.error(f"has {len(row.cells)} columns; a polygon has an x and a y for each corner")
    values = _shares(row, 2 * corners)
    return shapes.around(values[::2], values[1::2])


FORMAT = TableFormat("YOLO", read, per_image=True)
