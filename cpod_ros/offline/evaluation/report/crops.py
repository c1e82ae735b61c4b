"""Pictures of the worst escapes and the largest missed objects."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from cpod_ros import drawing
from cpod_ros.boxes import Floats, Pixels
from cpod_ros.errors import FrameError
from cpod_ros.offline.dataset import Dataset
from cpod_ros.offline.detecting.observe import FramesToRead, images_of
from cpod_ros.offline.evaluation.escapes import escapes_of, image_name, missed_by
from cpod_ros.offline.evaluation.metrics import ClassMetrics
from cpod_ros.recordings.images import decode

CROPS = 8
SIDE_PX, BACKGROUND = 300, (70, 70, 70)
SEARCH_WINDOW_NS = 5 * 10**9  # around a recorded detection, for its image


@dataclass(frozen=True)
class Crop:
    jpeg: bytes
    caption: str
    place: str


Galleries = dict[str, dict[str, list[Crop]]]  # by class, then "escapes" or "missed"


def galleries(data: Dataset, classes: list[ClassMetrics]) -> Galleries:
    found = {}
    for metrics in classes:
        escapes: list[Crop] = []
        seen = set()
        for escape in escapes_of(metrics):
            # On video one object would fill the gallery.
            track = data.evidence.frames.is_video and data.track_of(escape.truth_row)
            identity = (data.recording_of(escape.frame).path, track or escape.truth_row)
            if identity not in seen and len(escapes) < CROPS:
                seen.add(identity)
                boxes = {drawing.DETECTED: escape.detected, drawing.SAFETY: escape.safety}
                caption = f"{escape.side} side out by {escape.pixels:.0f} px ({escape.share:.0%})"
                escapes.append(
                    _crop(data, escape.frame, boxes | {drawing.TRUTH: escape.truth}, caption)
                )
        missed = [
            _crop(data, frame, {drawing.TRUTH: truth}, f"{truth[3] - truth[1]:.0f} px tall")
            for frame, truth in missed_by(metrics, CROPS)
        ]
        found[metrics.name] = {"escapes": escapes, "missed": missed}
    return found


def _crop(data: Dataset, frame: int, boxes: dict[drawing.Colour, Floats], caption: str) -> Crop:
    corners = np.reshape(list(boxes.values()), (-1, 2))
    low, high = corners.min(axis=0), corners.max(axis=0)
    scale = SIDE_PX / (1.3 * (high - low).max() + 10)
    shift = SIDE_PX / 2 - (low + high) / 2 * scale
    view = np.column_stack([np.eye(2) * scale, shift + (scale - 1) / 2])
    crop = cv2.warpAffine(_picture(data, frame), view, (SIDE_PX, SIDE_PX), borderValue=BACKGROUND)
    for colour, box in boxes.items():
        drawing.draw_boxes(crop, (box * scale + np.tile(shift, 2))[None], colour, 2)  # type: ignore[arg-type]
    place = image_name(data, frame) or f"{data.frames[frame].stamp / 1e9:.3f} s"
    jpeg = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
    return Crop(jpeg, caption, f"{data.recording_of(frame).name}, {place}")


def _picture(data: Dataset, index: int) -> Pixels:
    """The frame's image, or a blank one where the bag has none."""
    recording, frame = data.recording_of(index), data.frames[index]
    if recording.image_topic:
        part = FramesToRead(recording.path, recording.image_topic, {frame.stamp: frame.time})
        for _, image in images_of(part, 0 if frame.digest else SEARCH_WINDOW_NS):
            with suppress(FrameError):
                return decode(image).bgr()
    return np.full((1, 1, 3), BACKGROUND, np.uint8)
