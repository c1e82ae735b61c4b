"""Another detector's boxes on their way to safety boxes, in margin_node and `cpod replay` alike."""

from cpod_ros.boxes import Detections, Size, check_received
from cpod_ros.conformal.margins import Margins, SafetyBoxes


def grow_received(margins: Margins, boxes: Detections, size: Size | None) -> SafetyBoxes:
    """`size` is that of the image that the boxes were found in, if it is known."""
    if size:
        margins.check_resolution(size)
    check_received(boxes)
    return margins.apply(boxes)
