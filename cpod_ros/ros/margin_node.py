"""margin_node: any detector's boxes in, safety boxes out."""

import time
from functools import partial
from typing import Any

from vision_msgs.msg import Detection2DArray

from cpod_ros.core.camera import image_size_of
from cpod_ros.core.fingerprint import RecordedFingerprint
from cpod_ros.margins.margins import Margins
from cpod_ros.messages import message_types
from cpod_ros.messages.cdr import read_boxes
from cpod_ros.messages.yolo_msgs import read_yolo_boxes
from cpod_ros.ros.managed_node import ManagedNode
from cpod_ros.ros.run import run
from cpod_ros.ros.settings import BoxSettings
from cpod_ros.ros.stream import Stream
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import Choice, installed
from cpod_ros.step.from_boxes import BoxFrame, BoxPipeline
from cpod_ros.support.errors import MarginsError


class BoxStream(Stream[BoxFrame]):
    settings: BoxSettings
    left_out = 0

    def inputs(self) -> list[Choice]:
        return [(self.topic("detections"), kind) for kind in installed(*message_types.DETECTIONS)]

    def queue(self, kind: Any) -> int:
        return 10

    @property
    def needs_camera_info(self) -> bool:
        return True  # boxes do not say the image's size

    def about(self) -> dict[str, str]:
        return {
            "detector": f"{self.settings.detector} (unverified: messages do not name their maker)",
            "boxes_left_out": str(self.left_out),
        }

    def on_input(self, delivery: Delivery) -> None:
        self.health.on_input(time.monotonic(), delivery.skipped or 0)
        try:
            read = read_boxes if delivery.kind is Detection2DArray else read_yolo_boxes
            message, info = read(delivery.data), self.step.camera_info
            frame = BoxFrame(message.header, image_size_of(info) if info else None, None, message)
            if self.step.wants(frame):
                answer = self.step(frame, delivery.arrival, self.publish)
                self.left_out += len(message.boxes) - len(answer.boxes.detected)
        except Exception as error:  # whatever it is, the next message may be fine
            self.refuse(error)


class MarginNode(ManagedNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("margin_node", BoxSettings, **options)

    def load(self) -> None:
        for name in self.cameras:
            settings = self.declared.read(BoxSettings, name and f"{name}.")
            self.add_stream(BoxStream(self, name, settings, partial(_pipeline, settings.detector)))


def _pipeline(detector: str, margins: Margins) -> BoxPipeline:
    made_for = margins.contents.detector
    if not isinstance(made_for, RecordedFingerprint):
        raise MarginsError(
            f"{margins.origin}: made with a model, for safety_node; margin_node needs "
            "margins made with --detections-topic"
        )
    if detector != made_for.name:
        raise MarginsError(
            f"{margins.origin}: made for the detector '{made_for.name}', but parameter "
            f"detector is '{detector}'"
        )
    return BoxPipeline(margins)


def main() -> None:
    run(MarginNode)


if __name__ == "__main__":
    main()
