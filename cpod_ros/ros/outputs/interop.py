"""Safety boxes in Foxglove's and Autoware's own messages, where those packages are installed."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from cpod_ros import drawing
from cpod_ros.boxes import Size
from cpod_ros.conformal.margins import SafetyBoxes
from cpod_ros.recordings.cdr import Header
from cpod_ros.ros.outputs.publishers import Outputs, header_message

AUTOWARE_LABELS = {
    "car": "CAR", "truck": "TRUCK", "bus": "BUS", "trailer": "TRAILER",
    "motorcycle": "MOTORCYCLE", "bicycle": "BICYCLE", "person": "PEDESTRIAN",
}  # fmt: skip
LARGEST_SIDE = 2**31 - 1
Converter = Callable[[Header, SafetyBoxes, Sequence[str], Size | None], Any]


@cache
def _messages(package: str) -> Any:
    try:
        return import_module(f"{package}.msg")
    except ImportError:
        return None


def publishers(outputs: Outputs) -> list[tuple[Any, Converter]]:
    offered: list[tuple[str, str, str, Converter]] = [
        ("foxglove_msgs", "ImageAnnotations", "annotations", annotations),
        ("tier4_perception_msgs", "DetectedObjectsWithFeature", "rois", regions),
    ]
    return [
        (outputs.add(getattr(_messages(package), kind), topic), convert)
        for package, kind, topic, convert in offered
        if _messages(package)
    ]


def annotations(header: Header, result: SafetyBoxes, ids: Sequence[str], _: Size | None) -> Any:
    msg, stamp = _messages("foxglove_msgs"), header_message(header).stamp
    message = msg.ImageAnnotations()
    layers = {
        drawing.INNER: result.inner,
        drawing.DETECTED: result.detections.xyxy,
        drawing.SAFETY: result.xyxy,
    }
    for (blue, green, red), boxes in layers.items():
        colour = msg.Color(r=red / 255, g=green / 255, b=blue / 255, a=1.0)
        for x1, y1, x2, y2 in [] if boxes is None else boxes.tolist():
            outline = msg.PointsAnnotation(timestamp=stamp, outline_color=colour, thickness=2.0)
            outline.type = msg.PointsAnnotation.LINE_LOOP
            outline.points = [
                msg.Point2(x=x, y=y) for x, y in ((x1, y1), (x2, y1), (x2, y2), (x1, y2))
            ]
            message.points.append(outline)
    for (x, y), name, id_ in zip(
        result.xyxy[:, :2].tolist(), result.detections.classes, ids, strict=True
    ):
        text = msg.TextAnnotation(timestamp=stamp, text=f"{name} {id_}", font_size=16.0)
        text.position, text.text_color = msg.Point2(x=x, y=y), colour
        message.texts.append(text)
    return message


def regions(header: Header, result: SafetyBoxes, _: Sequence[str], size: Size | None) -> Any:
    """Regions are unsigned whole pixels: rounded outward, then cut at the image's border."""
    msg = _messages("tier4_perception_msgs")
    message = msg.DetectedObjectsWithFeature(header=header_message(header))
    limit = np.tile(size or (LARGEST_SIDE, LARGEST_SIDE), 2)
    boxes = drawing.rounded_outward(result.xyxy).clip(0, limit).astype(int).tolist()
    found = result.detections
    for (x1, y1, x2, y2), name, score in zip(
        boxes, found.classes, found.score.tolist(), strict=True
    ):
        entry = msg.DetectedObjectWithFeature()
        roi = entry.feature.roi
        roi.x_offset, roi.y_offset, roi.width, roi.height = x1, y1, x2 - x1, y2 - y1
        # Autoware has renamed the package of this type.
        kind = _messages(type(entry.object).__module__.split(".")[0]).ObjectClassification
        label = getattr(kind, AUTOWARE_LABELS.get(name, "UNKNOWN"))
        entry.object.existence_probability = score
        entry.object.classification = [kind(label=label, probability=1.0)]
        message.feature_objects.append(entry)
    return message
