"""BDD100K's labels: the Scalabel format, and the older one with a file an image."""

import re
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from cpod_ros.core.classes import IGNORE, canonical
from cpod_ros.labels.annotation import Label
from cpod_ros.labels.census import Census, census_of_frames
from cpod_ros.labels.formats.base import JsonFormat
from cpod_ros.labels.formats.coco import Mask
from cpod_ros.labels.parsing import shapes
from cpod_ros.labels.parsing.json_file import TOP, Entry, Id, Many, folded, read_sections, validated
from cpod_ros.labels.parsing.values import is_set, track_of
from cpod_ros.labels.reading import ENTRY_TOO_LARGE, MAX_ENTRY, ImageInfo, Reading
from cpod_ros.messages.cdr import MAX_BOXES
from cpod_ros.support.errors import RecordingError

# BDD100K's own evaluation neither demands nor faults a detection on these.
IGNORED = ("other person", "other vehicle", "trailer")
FLAGS = ("crowd", "ignored")
ROAD = re.compile(
    r"(lane|area)(/.*)?|drivable area|direct|alternative|background|crosswalk|road curb"
    r"|(single|double) (white|yellow|other)"
)
MAX_OBJECTS = 100_000  # of a frame, with its lanes


class Box(Entry):
    x1: float
    y1: float
    x2: float
    y2: float


class Outline(Entry):
    vertices: Many[shapes.Point] = Field(min_length=1)
    types: str = ""  # a letter a vertex; a curve's control points are C


class BddObject(Entry):
    category: str
    id: Id = ""
    box2d: Box | None = None
    poly2d: Any = None  # checked only for objects without a box
    rle: Mask | None = None
    attributes: dict[str, Any] | None = None


class ImageSize(Entry):
    width: int
    height: int


class ImageEntry(Entry):
    name: str
    labels: Many[BddObject] | None = Field(
        None, validation_alias=AliasChoices("labels", "objects"), max_length=MAX_OBJECTS
    )
    attributes: dict[str, Any] | None = None
    size: ImageSize | None = None


def census(path: Path) -> Census:
    """Lanes are objects too, but no boxes."""
    objects = census_of_frames(path, b'"name"', [b'"category"'])
    if objects.in_one_frame <= MAX_BOXES:
        return objects
    return objects._replace(in_one_frame=census_of_frames(path, b'"name"', [b'"x1"']).in_one_frame)


def read(path: Path, reading: Reading) -> None:
    census(path).check(path)
    image: dict[str, Any] = {}  # of a file that describes just one
    for section, entries in read_sections(path):
        if section in ("name", "attributes", "size"):
            image[section] = next(entries, None)
        elif section in ("labels", "objects"):
            if path.stat().st_size > MAX_ENTRY:
                raise RecordingError(f"{path}: {ENTRY_TOO_LARGE}")
            image["labels"] = [entry for entry in entries if entry is not None]
        elif section in (TOP, "frames"):
            for number, entry in enumerate(entries):
                keys = folded(entry) if isinstance(entry, dict) else {}
                if section == TOP or "name" in keys or "objects" not in keys:
                    _add(entry, f"{path}: not BDD100K labels at {number}", reading)
                elif number:
                    raise RecordingError(f"{path}: has several frames under one image's name")
                else:
                    image["labels"] = keys["objects"]
    if "labels" in image:
        _add({"name": path.stem} | image, f"{path}: not BDD100K labels at the top", reading)


def _add(entry: Any, problem: str, reading: Reading) -> None:
    frame, labels = validated(entry, ImageEntry, problem), []
    place = f"{reading.path}, {frame.name}"
    for found in frame.labels or []:
        name, own = canonical(found.category), folded(found.attributes or {})
        if not found.box2d and ROAD.fullmatch(name):
            reading.ledger.leave_out("lanes and drivable areas", frame.name)
        elif box := _box(found, place):
            is_flagged = any(is_set(own[key], f"{place}: {key}") for key in FLAGS if key in own)
            kind = IGNORE if is_flagged or name in IGNORED else name
            labels.append(Label(kind, box, track_of({}, own) or found.id))
        else:
            reading.ledger.leave_out("objects with no box, polygon or mask", frame.name)
    attributes = {key: str(value) for key, value in (frame.attributes or {}).items()}
    size = (frame.size.width, frame.size.height) if frame.size and frame.size.width else None
    reading.add(frame.name, labels, ImageInfo(size, attributes=attributes))


def _box(entry: BddObject, place: str) -> shapes.Box | None:
    if box := entry.box2d:
        return box.x1, box.y1, box.x2, box.y2
    if not entry.poly2d:
        return entry.rle.box(place) if entry.rle else None
    parts = entry.poly2d if isinstance(entry.poly2d, list) else [entry.poly2d]
    if all(isinstance(part, list) and len(part) == 3 for part in parts):  # the older x, y, type
        types = "".join(str(part[2]) for part in parts)
        parts = [{"vertices": [part[:2] for part in parts], "types": types}]
    outlines = (validated(part, Outline, f"{place}: poly2d") for part in parts)
    return shapes.around_boxes([_around(outline) for outline in outlines])


def _around(outline: Outline) -> shapes.Box:
    points = [*outline.vertices, outline.vertices[0]]
    boxes, at = [(*points[0], *points[0])], 1
    while at < len(points):
        if outline.types[at : at + 1].upper() == "C" and at + 3 <= len(points):
            boxes.append(shapes.around_bezier(points[at - 1 : at + 3]))
            at += 3
        else:
            boxes.append((*points[at], *points[at]))
            at += 1
    return shapes.around_boxes(boxes)


def fits(key: str, first: Any) -> bool:
    keys = first.keys() if isinstance(first, dict) else set[str]()
    if key in (TOP, "frames"):
        return bool(keys & {"name", "objects"})
    return key in ("labels", "objects") and (first is None or "category" in keys)


FORMAT = JsonFormat("BDD100K", fits, read, per_image=True, census=census)
