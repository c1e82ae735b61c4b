"""Label Studio's JSON export. Only annotations count: a prediction is no label."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import Field

from cpod_ros.boxes import Size
from cpod_ros.errors import RecordingError
from cpod_ros.recordings.annotation import Label
from cpod_ros.recordings.labels.formats.base import JsonFormat
from cpod_ros.recordings.labels.names import IMAGE_SUFFIXES
from cpod_ros.recordings.labels.parsing import shapes
from cpod_ros.recordings.labels.parsing.json_file import (
    TOP,
    Entry,
    Many,
    folded,
    read_sections,
    validated,
)
from cpod_ros.recordings.labels.parsing.masks import around_brush
from cpod_ros.recordings.labels.reading import ImageInfo, Reading

MAX_RESULTS = 100_000
UPLOAD = re.compile(r"^(.*/upload/\d+/)[0-9a-f]{8}-")


class Rectangle(Entry):
    x: float
    y: float
    width: float
    height: float
    rotation: float = 0  # about its first corner


class Ellipse(Entry):
    x: float
    y: float
    radiusx: float
    radiusy: float
    rotation: float = 0


class Polygon(Entry):
    points: Many[shapes.Point] = Field(min_length=1)


class Brush(Entry):
    rle: Many[int]


class Result(Entry):
    id: str | None = None
    type: str | None = None
    value: dict[str, Any] | None = None
    original_width: float | None = None
    original_height: float | None = None
    item_index: int | None = None

    @property
    def size(self) -> Size | None:
        width, height = round(self.original_width or 0), round(self.original_height or 0)
        return (width, height) if width > 1 and height > 1 else None  # 1x1: it had not loaded


class Review(Entry):
    result: Many[Any] = Field(max_length=MAX_RESULTS)
    was_cancelled: bool = False


class Task(Entry):
    data: dict[str, Any]
    annotations: Many[Review] | None = None


def read(path: Path, reading: Reading) -> None:
    for _, entries in read_sections(path):
        for number, entry in enumerate(entries):
            task = validated(entry, Task, f"{path}: not a Label Studio export at {number}")
            name = _image_name(folded(task.data))
            reviews = [review for review in task.annotations or [] if not review.was_cancelled]
            if len(reviews) > 1:
                raise RecordingError(f"{path}, {name}: has {len(reviews)} annotations; keep one")
            if reviews:
                _add(name, reviews[0], reading)
            elif task.annotations:
                reading.ledger.leave_out("cancelled tasks", name)
            else:
                reading.ledger.leave_out("tasks without an annotation", name)


def _image_name(data: dict[str, Any]) -> str:
    addresses = [data["image"]] if "image" in data else data.values()
    names = [unquote(str(a).rpartition("?d=")[2].partition("?")[0]) for a in addresses] or [""]
    name = next((name for name in names if name.lower().endswith(IMAGE_SUFFIXES)), names[0])
    return UPLOAD.sub("", name)


def _add(name: str, review: Review, reading: Reading) -> None:
    place, size = f"{reading.path}, {name}", None
    # A region's shape, class and further answers may be separate results with one id.
    regions: dict[tuple[object, shapes.Box], set[str]] = defaultdict(set)
    for number, entry in enumerate(review.result):
        result = validated(entry, Result, f"{place}: result {number}")
        if result.item_index:
            raise RecordingError(f"{place}: its task has several images; give each its own")
        value, size = folded(result.value or {}), result.size or size
        if box := _box(value, result.size, place):
            classes = regions[result.id or number, box]
            for key in (key for key in value if key.endswith("labels")):
                classes.update(validated(value[key], Many[str], f"{place}: {key}"))
        else:
            example = f"{result.type} on {name}"
            reading.ledger.leave_out("results with no area, such as points and choices", example)
    if any(len(classes) != 1 for classes in regions.values()):
        raise RecordingError(f"{place}: each region must have one label")
    labels = [Label(classes.pop(), box) for (_, box), classes in regions.items()]
    reading.add(name, labels, ImageInfo(size, is_relative=True))


def _box(value: dict[str, Any], size: Size | None, place: str) -> shapes.Box | None:
    """In shares of the image. Angles and masks only make sense in pixels."""
    if size is None and (value.get("rotation") or "rle" in value):
        raise RecordingError(f"{place}: a rotated shape or a mask needs its original_width")
    width, height = size or (100, 100)
    box = _pixel_box(value, width, height, place)
    return box and (box[0] / width, box[1] / height, box[2] / width, box[3] / height)


def _pixel_box(value: dict[str, Any], width: int, height: int, place: str) -> shapes.Box | None:
    across, down = width / 100, height / 100
    if "rle" in value:
        try:
            return around_brush(validated(value, Brush, f"{place}: brush").rle, width)
        except ValueError as error:
            raise RecordingError(f"{place}: a mask is damaged: {error}") from error
    if "points" in value:
        points = validated(value, Polygon, f"{place}: polygon").points
        return shapes.around_points([(x * across, y * down) for x, y in points])
    if "radiusx" in value:
        oval = validated(value, Ellipse, f"{place}: ellipse")
        radii = oval.radiusx * across, oval.radiusy * down
        return shapes.around_ellipse(oval.x * across, oval.y * down, *radii, oval.rotation)
    if "height" in value or "rectanglelabels" in value:
        box = validated(value, Rectangle, f"{place}: rectangle")
        x, y = box.x * across, box.y * down
        upright = x, y, x + box.width * across, y + box.height * down
        return shapes.around_rotated(upright, box.rotation, pivot=(x, y))
    return None


def fits(key: str, first: Any) -> bool:
    return key == TOP and isinstance(first, dict) and "data" in first


FORMAT = JsonFormat("Label Studio", fits, read)
