"""Another detector's boxes on their way to safety boxes."""

from dataclasses import dataclass

from cpod_ros.boxes import check_received
from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.recordings.cdr import BoxMessage
from cpod_ros.step import StampedFrame


@dataclass(frozen=True)
class BoxFrame(StampedFrame):
    message: BoxMessage


@dataclass(frozen=True)
class BoxPipeline:
    margins: Margins

    def look(self, frame: BoxFrame) -> None:
        check_received(frame.message.boxes)

    def grow(self, frame: BoxFrame, _: None) -> tuple[SafetyBoxes, list[str]]:
        boxes = self.margins.apply(frame.message.boxes)
        return boxes, [frame.message.ids[row] for row in boxes.rows.tolist()]
