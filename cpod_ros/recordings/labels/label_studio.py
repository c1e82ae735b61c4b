"""Label Studio's JSON export. Only annotations count: a prediction is no label."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from cpod_ros.errors import RecordingError
from cpod_ros.recordings.annotation import Annotation, Label
from cpod_ros.recordings.labels.documents import Entry, validated

UPLOAD_PREFIX = re.compile(r"^(.*/upload/\d+/)[0-9a-f]{8}-")


class Rectangle(Entry):
    x: float
    y: float
    width: float
    height: float
    rotation: float = 0
    rectanglelabels: list[str]


class Result(Entry):
    value: dict[str, Any] | None = None


class Review(Entry):
    result: list[Result]
    was_cancelled: bool = False


class Task(Entry):
    data: dict[str, Any]
    annotations: list[Review] | None = None


def read(data: Any, path: Path) -> list[tuple[str, Annotation]]:
    frames = []
    for task in validated(data, list[Task], path, "a Label Studio export"):
        address = unquote(str(task.data.get("image", next(iter(task.data.values()), ""))))
        name = UPLOAD_PREFIX.sub("", address).rpartition("?d=")[2].partition("?")[0]
        reviews = [review for review in task.annotations or [] if not review.was_cancelled]
        if len(reviews) > 1:
            raise RecordingError(f"{path}, {name}: has {len(reviews)} annotations; keep one")
        for review in reviews:
            boxes = [r.value for r in review.result if "width" in map(str.lower, r.value or ())]
            rectangles = validated(boxes, list[Rectangle], path, f"rectangles on {name}")
            labels = [_label(rectangle, f"{path}, {name}") for rectangle in rectangles]
            frames.append(
                (name, replace(Annotation.of(labels, f"{path}, {name}"), is_relative=True))
            )
    return frames


def _label(box: Rectangle, place: str) -> Label:
    if box.rotation or len(box.rectanglelabels) != 1:
        raise RecordingError(f"{place}: each box must be upright and have one label")
    percent = (box.x, box.y, box.x + box.width, box.y + box.height)
    return Label(box.rectanglelabels[0], [value / 100 for value in percent])
