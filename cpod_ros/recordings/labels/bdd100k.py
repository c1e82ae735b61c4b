"""BDD100K's labels, in the Scalabel format."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cpod_ros.classes import IGNORE
from cpod_ros.recordings.annotation import Annotation, Label
from cpod_ros.recordings.labels.documents import Entry, validated


class Box(Entry):
    x1: float
    y1: float
    x2: float
    y2: float


class Object(Entry):
    category: str
    id: str | None = None
    box2d: Box | None = None  # lanes and drivable areas have none
    attributes: dict[str, Any] | None = None


class Frame(Entry):
    name: str
    labels: list[Object] | None = None
    attributes: dict[str, Any] | None = None


def read(data: Any, path: Path) -> list[tuple[str, Annotation]]:
    frames = data.get("frames") if isinstance(data, dict) else data
    return [
        (frame.name, _annotation(frame, f"{path}, {frame.name}"))
        for frame in validated(frames, list[Frame], path, "BDD100K labels")
    ]


def _annotation(frame: Frame, place: str) -> Annotation:
    labels = []
    for entry in frame.labels or []:
        if box := entry.box2d:
            flags = entry.attributes or {}
            name = IGNORE if flags.get("crowd") or flags.get("ignored") else entry.category
            labels.append(Label(name, (box.x1, box.y1, box.x2, box.y2), entry.id or ""))
    attributes = {key: str(value) for key, value in (frame.attributes or {}).items()}
    return replace(Annotation.of(labels, place), attributes=attributes)
