"""YOLO and KITTI object labels: a text file an image."""

from dataclasses import replace
from pathlib import Path

import yaml

from cpod_ros.errors import RecordingError
from cpod_ros.files import MEGABYTE, read_names, read_text
from cpod_ros.recordings.annotation import Annotation, Label
from cpod_ros.recordings.labels.sequences import KITTI_COLUMNS, kitti_label
from cpod_ros.recordings.labels.table import Row, read_table

NAME_FILES = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml")
NOT_LABELS = {*NAME_FILES, "train.txt", "val.txt", "test.txt", "readme.txt"}


def read(folder: Path, files: list[Path]) -> list[tuple[str, Annotation]]:
    names = _class_names(folder)
    frames = []
    for file in (file for file in files if file.name.lower() not in NOT_LABELS):
        rows = read_table(file).rows
        is_kitti = bool(rows) and len(rows[0].cells) in (KITTI_COLUMNS, KITTI_COLUMNS + 1)
        labels = [kitti_label(row, 0) if is_kitti else _yolo_label(row, names) for row in rows]
        annotation = Annotation.of(labels, str(file))
        frames.append((file.name, replace(annotation, is_relative=bool(rows) and not is_kitti)))
    return frames


def _yolo_label(row: Row, names: dict[int, str] | None) -> Label:
    if len(row.cells) not in (5, 6):
        raise row.error(f"has {len(row.cells)} columns; a YOLO box has 5 and a KITTI label 15")
    index, (x, y, width, height) = row.integer(0), row.numbers(1, 4)
    if max(x, y, width, height) > 1.5:
        raise row.error("YOLO boxes are shares of the image, 0 to 1; these look like pixels")
    if names is None:
        raise row.error(f"the classes have no names: put one of {', '.join(NAME_FILES)} beside it")
    if index not in names:
        raise row.error(f"class {index} is not among the {len(names)} names")
    return Label(names[index], (x - width / 2, y - height / 2, x + width / 2, y + height / 2))


def _class_names(folder: Path) -> dict[int, str] | None:
    above = folder.resolve().parents
    places = (folder, folder / "labels", *above[:2])
    file = next((p / name for p in places for name in NAME_FILES if (p / name).is_file()), None)
    if file is None or file.suffix != ".yaml":
        return dict(enumerate(read_names(file))) if file else None
    try:
        names = yaml.safe_load(read_text(file, MEGABYTE))["names"]
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(i): str(name) for i, name in pairs if isinstance(name, str | int)}
    except (yaml.YAMLError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise RecordingError(f"{file}: has no list of class 'names'") from error
