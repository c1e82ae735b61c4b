"""Another detector's boxes on their way to safety boxes."""

from dataclasses import dataclass

from cpod_ros.conformal.safety_boxes import SafetyBoxes
from cpod_ros.core.boxes import Detections, check_received
from cpod_ros.margins.margins import Margins
from cpod_ros.messages.cdr import BoxMessage
from cpod_ros.step.network_pixels import in_image_pixels
from cpod_ros.step.step import StampedFrame


@dataclass(frozen=True)
class BoxFrame(StampedFrame):
    message: BoxMessage


@dataclass(frozen=True)
class BoxPipeline:
    margins: Margins

    def look(self, frame: BoxFrame) -> None:
        check_received(frame.message.boxes)

    def detections(self, frame: BoxFrame, _: None) -> Detections:
        return in_image_pixels(
            frame.message.boxes, self.margins.contents.source.boxes_in, frame.size
        )

    def ids(self, frame: BoxFrame, boxes: SafetyBoxes) -> list[str]:
        """The detector's own. A remembered box has none."""
        given = frame.message.ids
        return [given[row] if row < len(given) else "" for row in boxes.rows.tolist()]
