"""A table with a header: an image, a class and a box in each row."""

import re
from pathlib import Path

from cpod_ros.errors import RecordingError
from cpod_ros.recordings.annotation import Annotation, Label, check_box
from cpod_ros.recordings.labels.table import Table

IMAGE = ("image", "filename", "file", "imagename", "imagepath", "path", "frame", "name")
CLASS = ("class", "label", "category", "classname", "labelname", "type")
CORNERS = (
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("left", "top", "right", "bottom"),
)
SIZED = (
    ("left", "top", "width", "height"),
    ("bboxx", "bboxy", "bboxwidth", "bboxheight"),
)
AMBIGUOUS = (("x", "y", "width", "height"), ("x", "y", "w", "h"))


def has_header(table: Table) -> bool:
    """Whether it names an image, a class and a box. A MOT file's header also names an id."""
    names = set(_header(table)[0])
    return any(set(c) <= names for c in CORNERS) or bool(names and "id" not in names)


def _header(table: Table) -> tuple[list[str], list[list[str]]]:
    """The column names, and the rows between them and the first box."""
    for index, cells in enumerate(table.titles):
        names = [re.sub(r"\(.*\)|[^a-z0-9]", "", cell.lower()) for cell in cells]
        if set(names) & set(IMAGE) and set(names) & set(CLASS):
            return names, table.titles[index + 1 :]
    return [], []


def read(table: Table, path: Path) -> list[tuple[str, Annotation]]:
    """A row with only an image's name marks that image as holding nothing."""
    header, empty = _header(table)
    columns = next((c for c in (*CORNERS, *SIZED) if set(c) <= set(header)), None)
    if columns is None:
        unclear = any(set(c) <= set(header) for c in AMBIGUOUS)
        cause = "x and y could be a corner or the centre: " if unclear else ""
        raise RecordingError(
            f"{path}: {cause}name the columns image, class, x1, y1, x2, y2 "
            "(or left, top, width, height)"
        )
    image, kind = (next(header.index(n) for n in names if n in header) for names in (IMAGE, CLASS))
    if repeated := [n for n in (*columns, header[image], header[kind]) if header.count(n) > 1]:
        raise RecordingError(f"{path}: has two columns named {repeated[0]}")
    box_columns = [kind, *map(header.index, columns)]

    def is_blank(cells: list[str]) -> bool:
        return not any(cells[column] for column in box_columns if column < len(cells))

    labels: dict[str, list[Label]] = {
        cells[image]: []
        for cells in empty
        if len(cells) > image and cells[image] and is_blank(cells)
    }
    for row in table.rows:
        if len(row.cells) > len(header):
            raise row.error(f"has {len(row.cells)} columns, but the header names {len(header)}")
        if not row.text(image):
            raise row.error("names no image")
        boxes = labels.setdefault(row.text(image), [])
        if is_blank(row.cells):
            continue
        if not row.text(kind):
            raise row.error("names no class")
        x1, y1, x2, y2 = (row.number(header.index(name)) for name in columns)
        xyxy = (x1, y1, x1 + x2, y1 + y2) if columns in SIZED else (x1, y1, x2, y2)
        boxes.append(Label(row.text(kind), xyxy))
        check_box(boxes[-1], row.place)
    return [(name, Annotation.of(boxes, f"{path}, {name}")) for name, boxes in labels.items()]
