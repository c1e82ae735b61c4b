"""The labels of one frame, whichever format they came in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from cpod_ros.boxes import Detections, Floats, Size
from cpod_ros.classes import canonical
from cpod_ros.errors import RecordingError
from cpod_ros.recordings.cdr import MAX_BOXES

MAX_COORDINATE = 1e6
IMAGE_NAME = "image"  # the frame attribute in which `cpod import` keeps a file's name
# The attribute of an imported bag's first frame that says what the frames were.
SOURCE_KIND = "imported_from"
PHOTOS, SEQUENCE = "photos", "sequence"


class Label(NamedTuple):
    name: str
    xyxy: Sequence[float]
    id: str = ""
    score: float = 1.0
    position: Sequence[float] = (0.0, 0.0, 0.0)  # of its nearest ground point; zeros if unknown


@dataclass(frozen=True)
class Annotation:
    boxes: Detections
    ids: Sequence[str]
    positions: Floats | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    size: Size | None = None  # of the image, if the labels state it
    is_relative: bool = False  # boxes are in shares of the image, not pixels

    @classmethod
    def of(cls, labels: Sequence[Label], place: str) -> "Annotation":
        """`place` names the file and the frame, for messages."""
        if len(labels) > MAX_BOXES:
            raise RecordingError(f"{place}: {len(labels):,} boxes; the limit is {MAX_BOXES:,}")
        for label in labels:
            check_box(label, place)
        names = [canonical(label.name) for label in labels]
        boxes = Detections.named([x.xyxy for x in labels], names, [x.score for x in labels])
        positions = np.reshape([label.position for label in labels], (-1, 3))
        return cls(boxes, [label.id for label in labels], positions)

    @classmethod
    def empty(cls) -> "Annotation":
        return cls.of([], "")

    def in_pixels(self, size: Size | None, place: str) -> "Annotation":
        """Checked against the size of the image that the labels belong to."""
        if self.is_relative:
            if size is None:
                raise RecordingError(f"{place}: relative boxes need the image, for its size")
            boxes = replace(self.boxes, xyxy=self.boxes.xyxy * np.tile(size, 2))
            return replace(self, boxes=boxes, size=size, is_relative=False)
        if size and self.size and size != self.size:
            raise RecordingError(
                f"{place}: the labels are for {self.size[0]}x{self.size[1]}, "
                f"but the image is {size[0]}x{size[1]}"
            )
        return self


def check_box(label: Label, place: str) -> None:
    x1, y1, x2, y2 = label.xyxy
    if not all(abs(v) < MAX_COORDINATE for v in label.xyxy) or not math.isfinite(label.score):
        raise RecordingError(
            f"{place}: a {label.name} box has a value that is not a pixel position"
        )
    if x2 < x1 or y2 < y1:
        raise RecordingError(f"{place}: a {label.name} box has a negative width or height")
