"""COCO's JSON. A crowd is an ignore region."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from cpod_ros.classes import IGNORE
from cpod_ros.errors import RecordingError
from cpod_ros.recordings.annotation import Label
from cpod_ros.recordings.labels.formats.base import JsonFormat
from cpod_ros.recordings.labels.parsing import shapes
from cpod_ros.recordings.labels.parsing.json_file import (
    Entry,
    Many,
    folded,
    read_sections,
    validated,
)
from cpod_ros.recordings.labels.parsing.masks import around_coco_mask
from cpod_ros.recordings.labels.reading import ImageInfo, Reading
from cpod_ros.recordings.ledger import Ledger

SECTIONS = ("images", "categories", "annotations")


class Image(Entry):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class Category(Entry):
    id: str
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


class Object(Entry):
    image_id: str
    category_id: str
    bbox: Many[float] | None = None
    segmentation: Any = None  # checked only where there is no box
    iscrowd: bool | None = False
    ignore: bool | None = False
    attributes: Any = None  # CVAT's
    rotation: float | None = None
    angle: float | None = None


def read(path: Path, reading: Reading) -> None:
    images: dict[str, tuple[str, int | None, int | None]] = {}
    names: dict[str, str] = {}
    # Categories may come last, so a label's id stands in for its class until the end.
    labels: dict[str, list[Label]] = defaultdict(list)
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
                found = validated(entry, Object, problem)
                if label := _label(found, f"{path}, annotation {number}", reading.ledger):
                    if found.image_id not in labels:
                        reading.hold(found.image_id)
                    labels[found.image_id].append(label)
                    reading.hold(label.id)
    if missing:
        raise RecordingError(f"{path}: not COCO labels: it has no '{min(missing)}'")
    if unlisted := labels.keys() - images.keys():
        raise RecordingError(f"{path}: an annotation has the unlisted image {min(unlisted)}")
    for image_id, (name, width, height) in images.items():
        own = [_named(label, names, path) for label in labels.pop(image_id, ())]
        reading.add(name, own, ImageInfo((width, height) if width and height else None))


def _named(label: Label, names: dict[str, str], path: Path) -> Label:
    if label.id not in names:
        raise RecordingError(f"{path}: an annotation has the unlisted category {label.id}")
    return Label(label.name or names[label.id], label.xyxy)


def _label(entry: Object, place: str, ledger: Ledger) -> Label | None:
    box = _stated_box(entry, place) or _around_segmentation(entry.segmentation, place)
    if box is None:
        ledger.leave_out("objects with no box, polygon or mask", place)
        return None
    if entry.iscrowd and entry.attributes is not None and isinstance(entry.segmentation, dict):
        ledger.note("CVAT's COCO export calls masks crowds, so they are ignore regions", place)
    return Label(IGNORE if entry.iscrowd or entry.ignore else "", box, entry.category_id)


def _stated_box(entry: Object, place: str) -> shapes.Box | None:
    if not entry.bbox or not any(entry.bbox):
        return None
    if len(entry.bbox) not in (4, 5):
        raise RecordingError(f"{place}: its bbox has {len(entry.bbox)} numbers, not 4")
    attributes = folded(entry.attributes) if isinstance(entry.attributes, dict) else {}
    degrees = validated(attributes.get("rotation") or 0, float, f"{place}: rotation")
    # Only CVAT's angle has a known unit and pivot, and CVAT gives such a box no outline.
    if (
        len(entry.bbox) == 5
        or any((entry.rotation, entry.angle, attributes.get("angle")))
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
