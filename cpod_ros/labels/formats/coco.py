"""COCO's JSON. A crowd is an ignore region."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from cpod_ros.core.classes import IGNORE
from cpod_ros.labels.annotation import Label
from cpod_ros.labels.census import Census, count_values, count_words
from cpod_ros.labels.formats.base import JsonFormat
from cpod_ros.labels.parsing import shapes
from cpod_ros.labels.parsing.json_file import (
    Entry,
    Flag,
    Id,
    Many,
    OrBlank,
    folded,
    read_sections,
    validated,
)
from cpod_ros.labels.parsing.masks import around_coco_mask
from cpod_ros.labels.parsing.values import is_set, track_of
from cpod_ros.labels.reading import ImageInfo, Reading
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.ledger import Ledger

SECTIONS = ("images", "categories", "annotations")
IMAGE_OF_OBJECT = re.compile(rb'"image_id"\s*:\s*("[^"]*"|[^\s,}]+)')


class Image(Entry):
    id: Id
    file_name: str
    width: OrBlank[int] = None
    height: OrBlank[int] = None


class Category(Entry):
    id: Id
    name: str


class Mask(Entry):
    counts: Many[int] | str
    size: tuple[int, int]  # height, width

    def box(self, place: str) -> shapes.Box | None:
        try:
            return around_coco_mask(self.counts, self.size[0])
        except ValueError as error:
            raise RecordingError(f"{place}: a mask is damaged: {error}") from error


class Polygons(Entry):
    parts: Many[Many[float]]  # each as x, y, x, y...


class CocoObject(Entry):
    image_id: Id
    category_id: Id
    bbox: OrBlank[Many[float]] = None
    segmentation: Any = None  # checked only where there is no box
    iscrowd: Flag = False
    ignore: Flag = False
    attributes: Any = None  # CVAT's
    rotation: OrBlank[float] = None
    angle: OrBlank[float] = None


class Turn(Entry):
    rotation: OrBlank[float] = None
    angle: OrBlank[float] = None


UNTURNED = Turn()


def read(path: Path, reading: Reading) -> None:
    _census(path).check(path)
    images: dict[str, tuple[str, int | None, int | None]] = {}
    names: dict[str, str] = {}
    # Each with the id of its category, as the categories may come last.
    labels: dict[str, list[tuple[str, Label]]] = defaultdict(list)
    missing = set(SECTIONS)
    for section, entries in read_sections(path):
        missing.discard(section)
        for number, entry in enumerate(entries if section in SECTIONS else ()):
            problem = f"{path}: not COCO labels at {section}.{number}"
            if section == "images":
                image = validated(entry, Image, problem)
                if image.id in images:
                    raise RecordingError(f"{path}: two images have the same id")
                images[image.id] = image.file_name, image.width, image.height
                reading.hold(image.id, image.file_name)
            elif section == "categories":
                category = validated(entry, Category, problem)
                if names.setdefault(category.id, category.name) != category.name:
                    raise RecordingError(f"{path}: two categories have the id {category.id}")
                reading.hold(category.id, category.name)
            else:
                found = validated(entry, CocoObject, problem)
                if label := _label(found, entry, f"{path}, annotation {number}", reading.ledger):
                    if found.image_id not in labels:
                        reading.hold(found.image_id)
                    labels[found.image_id].append((found.category_id, label))
                    reading.hold(found.category_id, label.id)
    if missing:
        raise RecordingError(f"{path}: not COCO labels: it has no '{min(missing)}'")
    if unlisted := labels.keys() - images.keys():
        raise RecordingError(f"{path}: an annotation has the unlisted image {min(unlisted)}")
    for image_id, (name, width, height) in images.items():
        own = [_named(*each, names, path) for each in labels.pop(image_id, ())]
        reading.add(name, own, ImageInfo((width, height) if width and height else None))


def _census(path: Path) -> Census:
    by_image = count_values(path, IMAGE_OF_OBJECT)
    objects = count_words(path, [b'"category_id"'])
    return Census(count_words(path, [b'"file_name"']), objects, max(by_image.values(), default=0))


def _named(category: str, label: Label, names: dict[str, str], path: Path) -> Label:
    if category not in names:
        raise RecordingError(f"{path}: an annotation has the unlisted category {category}")
    return Label(label.name or names[category], label.xyxy, label.id)


def _label(entry: CocoObject, fields: dict[str, Any], place: str, ledger: Ledger) -> Label | None:
    attributes = folded(entry.attributes) if isinstance(entry.attributes, dict) else {}
    box = _stated_box(entry, attributes, place) or _around_segmentation(entry.segmentation, place)
    if box is None:
        ledger.leave_out("objects with no box, polygon or mask", place)
        return None
    is_crowd = entry.iscrowd
    if "occluded" in attributes and isinstance(entry.segmentation, dict):
        # CVAT's export calls every mask a crowd, so only its user's own attribute counts.
        is_crowd = is_set(attributes.get("iscrowd"), f"{place}: iscrowd")
    return Label(IGNORE if is_crowd or entry.ignore else "", box, track_of(fields, attributes))


def _stated_box(entry: CocoObject, attributes: dict[str, Any], place: str) -> shapes.Box | None:
    if not entry.bbox or not any(entry.bbox):
        return None
    if len(entry.bbox) not in (4, 5):
        raise RecordingError(f"{place}: its bbox has {len(entry.bbox)} numbers, not 4")
    turn = validated(attributes, Turn, f"{place}: attributes") if attributes else UNTURNED
    degrees = turn.rotation or 0
    # Only CVAT's angle has a known unit and pivot, and CVAT gives such a box no outline.
    if (
        len(entry.bbox) == 5
        or any((entry.rotation, entry.angle, turn.angle))
        or (degrees and entry.segmentation)
        or not abs(degrees) <= 360
    ):
        raise RecordingError(f"{place}: is rotated in an unknown way; export upright boxes")
    x, y, width, height = entry.bbox
    if (width == 0 or height == 0) and entry.segmentation:
        return None
    return shapes.around_rotated((x, y, x + width, y + height), degrees)


def _around_segmentation(outline: Any, place: str) -> shapes.Box | None:
    if not outline:
        return None
    problem = f"{place}: segmentation"
    if isinstance(outline, dict):
        return validated(outline, Mask, problem).box(place)
    is_flat = isinstance(outline, list) and not isinstance(outline[0], list)
    polygons = validated({"parts": [outline] if is_flat else outline}, Polygons, problem).parts
    if any(len(polygon) % 2 for polygon in polygons):
        raise RecordingError(f"{place}: a polygon has an odd number of coordinates")
    values = [value for polygon in polygons for value in polygon]
    return shapes.around(values[::2], values[1::2]) if values else None


FORMAT = JsonFormat("COCO", lambda key, _: key in ("images", "annotations"), read)
