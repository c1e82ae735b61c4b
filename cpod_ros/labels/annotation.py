"""The labels of one frame, whichever format they came in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from cpod_ros.core.boxes import MAX_COORDINATE, Detections, Size
from cpod_ros.core.classes import canonical
from cpod_ros.core.positions import Positions
from cpod_ros.images.orientation import SIDEWAYS, UPRIGHT, to_stored
from cpod_ros.messages.cdr import MAX_BOXES
from cpod_ros.support.errors import RecordingError

IMAGE_NAME = "image"  # the frame attribute in which `cpod import` keeps a file's name
ORIENTATION = "exif_orientation"  # the attribute of an imported photo that viewers turn
# The attribute of an imported bag's first frame that says what the frames were.
SOURCE_KIND = "imported_from"
PHOTOS, SEQUENCE = "photos", "sequence"


class Label(NamedTuple):
    name: str
    xyxy: Sequence[float]
    id: str = ""
    score: float = 1.0
    position: Sequence[float] = (0.0, 0.0, 0.0, 0.0)  # a row of `Positions`


@dataclass(frozen=True)
class Annotation:
    boxes: Detections
    ids: Sequence[str]
    positions: Positions | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    size: Size | None = None  # of the image, if the labels state it
    is_relative: bool = False  # boxes are in shares of the image, not pixels
    orientation: int = UPRIGHT  # the image's EXIF tag, until `in_pixels` has dealt with it

    @classmethod
    def of(cls, labels: Sequence[Label], place: str) -> "Annotation":
        """`place` names the file and the frame, for messages."""
        if len(labels) > MAX_BOXES:
            raise RecordingError(f"{place}: {len(labels):,} boxes; the limit is {MAX_BOXES:,}")
        for label in labels:
            check_box(label, place)
        names = [canonical(label.name) for label in labels]
        boxes = Detections.named([x.xyxy for x in labels], names, [x.score for x in labels])
        positions = Positions.of([label.position for label in labels])
        return cls(boxes, [label.id for label in labels], positions)

    @classmethod
    def empty(cls) -> "Annotation":
        return cls.of([], "")

    def in_pixels(self, size: Size | None, place: str) -> "Annotation":
        """On the stored pixels of the image that the labels belong to, and checked against it."""
        if size is None:
            if self.is_relative:
                raise RecordingError(f"{place}: relative boxes need the image, for its size")
            return self
        if self.orientation != UPRIGHT:
            return self._on_turned_photo(size, place)
        # Shares survive a resize, but not a quarter turn.
        if self.size and (_is_turned(self.size, size) if self.is_relative else self.size != size):
            raise RecordingError(
                f"{place}: the labels are for {self.size[0]}x{self.size[1]}, "
                f"but the image is {size[0]}x{size[1]}"
            )
        if self.is_relative:
            boxes = replace(self.boxes, xyxy=self.boxes.xyxy * np.tile(size, 2))
            return replace(self, boxes=boxes, size=size, is_relative=False)
        return self

    def _on_turned_photo(self, stored: Size, place: str) -> "Annotation":
        """Tools differ in whether they turn it. Only a stated size can show what this one did."""
        plain = replace(self, orientation=UPRIGHT)
        if not len(self.boxes):
            return replace(plain, size=stored, is_relative=False)
        if self.orientation in SIDEWAYS and stored[0] != stored[1]:
            if self.size == stored[::-1]:
                shown = plain.in_pixels(self.size, place)
                xyxy = to_stored(shown.boxes.xyxy, self.orientation, stored)
                return replace(shown, boxes=replace(shown.boxes, xyxy=xyxy), size=stored)
            if self.size == stored:
                labels = plain.in_pixels(stored, place)
                # Some exports state the stored size for boxes drawn on the turned photo.
                if (labels.boxes.xyxy[:, 2:] <= np.add(stored, 1)).all():
                    return labels
        raise RecordingError(
            f"{place}: the photo has EXIF orientation {self.orientation}, and the labels do not "
            "show whether they were drawn on it turned. If so, as in most tools, turn the photos "
            "for good (mogrify -auto-orient); if not, delete the tag (exiftool -Orientation=)"
        )


def _is_turned(size: Size, other: Size) -> bool:
    """Whether one is a portrait and the other a landscape."""
    return (size[0] - size[1]) * (other[0] - other[1]) < 0


def check_box(label: Label, place: str) -> None:
    x1, y1, x2, y2 = label.xyxy
    if not all(abs(v) < MAX_COORDINATE for v in label.xyxy) or not math.isfinite(label.score):
        raise RecordingError(
            f"{place}: a {label.name} box has a value that is not a pixel position"
        )
    if x2 < x1 or y2 < y1:
        raise RecordingError(f"{place}: a {label.name} box has a negative width or height")
