"""Label Studio's JSON export. Only annotations count: a prediction is no label."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import Field

from cpod_ros.core.boxes import Size
from cpod_ros.images.encodings import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from cpod_ros.labels.annotation import Label
from cpod_ros.labels.census import census_of_frames
from cpod_ros.labels.formats import label_studio_video
from cpod_ros.labels.formats.base import JsonFormat
from cpod_ros.labels.parsing import shapes
from cpod_ros.labels.parsing.json_file import (
    TOP,
    Entry,
    Flag,
    Id,
    Many,
    OrBlank,
    folded,
    read_sections,
    validated,
)
from cpod_ros.labels.parsing.masks import around_brush
from cpod_ros.labels.parsing.values import as_id, track_of
from cpod_ros.labels.reading import ImageInfo, Reading
from cpod_ros.support.errors import RecordingError

MAX_RESULTS = 100_000
UPLOAD = re.compile(r"^(.*/upload/\d+/)[0-9a-f]{8}-")
ID_IN_NOTE = re.compile(r"(?:(?:track)?[ _]?(?:id)?[ :=#]*)(\d+)", re.IGNORECASE)
ANSWERS = ("number", "text", "choices")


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
    id: Id = ""
    type: str | None = None
    from_name: str | None = None
    meta: Any = None
    value: dict[str, Any] | None = None
    original_width: OrBlank[float] = None
    original_height: OrBlank[float] = None
    item_index: OrBlank[int] = None

    @property
    def size(self) -> Size | None:
        width, height = round(self.original_width or 0), round(self.original_height or 0)
        return (width, height) if width > 1 and height > 1 else None  # 1x1: it had not loaded


class Review(Entry):
    result: Many[Any] = Field(max_length=MAX_RESULTS)
    was_cancelled: Flag = False


class Task(Entry):
    data: dict[str, Any]
    annotations: Many[Review] | None = None


def read(path: Path, reading: Reading) -> None:
    # A task's results may be several for one box, so they show nothing of its boxes.
    census_of_frames(path, b'"data"', [b'"value"', b'"frame"'])._replace(in_one_frame=0).check(path)
    regions = Counter[str]()
    for _, entries in read_sections(path):
        for number, entry in enumerate(entries):
            task = validated(entry, Task, f"{path}: not a Label Studio export at {number}")
            name = _image_name(folded(task.data))
            reviews = [review for review in task.annotations or [] if not review.was_cancelled]
            if len(reviews) > 1:
                raise RecordingError(f"{path}, {name}: has {len(reviews)} annotations; keep one")
            if reviews:
                _add(name, reviews[0], regions, reading)
            elif task.annotations:
                reading.ledger.leave_out("cancelled tasks", name)
            else:
                reading.ledger.leave_out("tasks without an annotation", name)
    if max(regions.values(), default=0) == 1:
        _forget_ids(regions, reading)


def _forget_ids(regions: Counter[str], reading: Reading) -> None:
    """Every region has an id. If none comes again in another task, they follow no object."""
    for key, frame in reading.named.items():
        ids = ["" if each in regions else each for each in frame.ids]
        reading.named[key] = replace(frame, ids=ids)


def _image_name(data: dict[str, Any]) -> str:
    addresses = [data["image"]] if "image" in data else data.values()
    names = [unquote(str(a).rpartition("?d=")[2].partition("?")[0]) for a in addresses] or [""]
    suffixes = (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES)
    name = next((name for name in names if name.lower().endswith(suffixes)), names[0])
    return UPLOAD.sub("", name)


def _add(name: str, review: Review, regions: Counter[str], reading: Reading) -> None:
    place = f"{reading.path}, {name}"
    results = [
        validated(entry, Result, f"{place}: result {number}")
        for number, entry in enumerate(review.result)
    ]
    if any(result.item_index for result in results):
        raise RecordingError(f"{place}: its task has several images; give each its own")
    values = [(result.id, folded(result.value or {})) for result in results]
    if name.lower().endswith(VIDEO_SUFFIXES) or any("sequence" in value for _, value in values):
        label_studio_video.add(name, values, reading)
    else:
        _add_image(name, results, regions, reading)


def _add_image(name: str, results: list[Result], regions: Counter[str], reading: Reading) -> None:
    place, size = f"{reading.path}, {name}", None
    # A region's shape, class and further answers may be separate results with one id.
    classes: dict[tuple[str | int, shapes.Box], set[str]] = defaultdict(set)
    tracks: dict[str | int, str] = {}
    for number, result in enumerate(results):
        value, size, region = folded(result.value or {}), result.size or size, result.id or number
        if track := _stated_track(result, value):
            tracks[region] = track
        if box := _box(value, result.size, place):
            classes[region, box].update(label_studio_video.classes_in(value, place))
        elif not track:
            example = f"{result.type} on {name}"
            reading.ledger.leave_out("results with no area, such as points and choices", example)
    if any(len(own) != 1 for own in classes.values()):
        raise RecordingError(f"{place}: each region must have one label")
    own_ids = {region for region, _ in classes if isinstance(region, str) and region not in tracks}
    regions.update(own_ids)
    tracks |= {region: region for region in own_ids}
    labels = [Label(own.pop(), box, tracks.get(key, "")) for (key, box), own in classes.items()]
    reading.add(name, labels, ImageInfo(size, is_relative=True))


def _stated_track(result: Result, value: dict[str, Any]) -> str:
    """From an answer about the region that is named like track_id, or from the region's note."""
    answer = next((_first(value[key]) for key in ANSWERS if key in value), None)
    note = _first(result.meta.get("text")) if isinstance(result.meta, dict) else None
    noted = ID_IN_NOTE.fullmatch(str(note).strip())
    return track_of({}, {result.from_name or "": answer}) or as_id(noted and noted[1])


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value


def _box(value: dict[str, Any], size: Size | None, place: str) -> shapes.Box | None:
    """In shares of the image. Angles and masks only make sense in pixels."""
    degrees = validated(value.get("rotation") or 0, float, f"{place}: rotation")
    if size is None and (degrees or "rle" in value):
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
