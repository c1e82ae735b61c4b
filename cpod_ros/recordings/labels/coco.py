"""COCO's JSON. A crowd is an ignore region."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cpod_ros.classes import IGNORE
from cpod_ros.errors import RecordingError
from cpod_ros.recordings.annotation import Annotation, Label
from cpod_ros.recordings.labels.documents import Entry, validated


class Image(Entry):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class Category(Entry):
    id: str
    name: str


class Object(Entry):
    image_id: str
    category_id: str
    bbox: tuple[float, float, float, float]
    iscrowd: bool | None = False


class Document(Entry):
    images: list[Image]
    categories: list[Category]
    annotations: list[Object]


def read(data: Any, path: Path) -> list[tuple[str, Annotation]]:
    document = validated(data, Document, path, "COCO labels")
    names = {category.id: category.name for category in document.categories}
    labels: dict[str, list[Label]] = {image.id: [] for image in document.images}
    if len(labels) < len(document.images):
        raise RecordingError(f"{path}: two images have the same id")
    for number, entry in enumerate(document.annotations):
        if entry.image_id not in labels or entry.category_id not in names:
            raise RecordingError(f"{path}: annotation {number} has an unlisted image or category")
        x, y, width, height = entry.bbox
        name = IGNORE if entry.iscrowd else names[entry.category_id]
        labels[entry.image_id].append(Label(name, (x, y, x + width, y + height)))
    return [
        (
            image.file_name,
            replace(
                Annotation.of(labels[image.id], f"{path}, {image.file_name}"),
                size=(image.width, image.height) if image.width and image.height else None,
            ),
        )
        for image in document.images
    ]
