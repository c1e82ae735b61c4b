"""The topics that one stream publishes."""

from collections.abc import Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float64
from std_msgs.msg import Header as HeaderMessage
from vision_msgs.msg import Detection2DArray, LabelInfo, VisionClass, VisionInfo

from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.recordings.cdr import NANOSECONDS, Header, write_boxes
from cpod_ros.step.messages import box_messages

try:
    from rclpy.event_handler import PublisherEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks

QUEUE = 10
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def header_message(header: Header, frame_id: str | None = None) -> HeaderMessage:
    message = HeaderMessage(frame_id=frame_id or header.frame_id)
    message.stamp.sec, message.stamp.nanosec = divmod(header.stamp, NANOSECONDS)
    return message


def status_message(name: str, level: int, text: str, values: dict[str, str]) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticStatus(level=bytes([level]), name=name, message=text, values=pairs)


class Outputs:
    def __init__(self, node: Node, prefix: str, with_detections: bool) -> None:
        self._node, self._prefix = node, prefix
        self._publishers: list[Any] = []
        topics = ["safety_boxes", "inner_boxes", *["detections"] * with_detections]
        self._boxes = {topic: self.add(Detection2DArray, topic) for topic in topics}
        self._latency = self.add(Float64, "latency_ms")
        self._vision_info = self.add(VisionInfo, "vision_info", LATCHED)
        self._label_info = self.add(LabelInfo, "label_info", LATCHED)
        self._version = 0

    def add(self, kind: Any, topic: str, qos: QoSProfile | int = QUEUE) -> Any:
        # Each default event handler is one more thing that the executor checks for every frame.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        name = f"~/{self._prefix}{topic}"
        self._publishers.append(
            self._node.create_publisher(kind, name, qos, event_callbacks=events)
        )
        return self._publishers[-1]

    def publish_boxes(self, header: Header, result: SafetyBoxes, ids: Sequence[str]) -> None:
        for topic, message in box_messages(header, result, ids):
            if topic in self._boxes:
                self._boxes[topic].publish(write_boxes(message))

    def publish_latency(self, seconds: float) -> None:
        self._latency.publish(Float64(data=seconds * 1e3))

    def publish_margins(self, margins: Margins) -> None:
        """The version rises with every switch, and the stamp says when that was."""
        self._version += 1
        header = HeaderMessage(stamp=self._node.get_clock().now().to_msg())
        info = VisionInfo(header=header, method=margins.promise, database_version=self._version)
        info.database_location = margins.origin
        self._vision_info.publish(info)
        classes = [VisionClass(class_id=i, class_name=n) for i, n in enumerate(margins.classes)]
        threshold = margins.lowest_threshold
        self._label_info.publish(LabelInfo(header=header, class_map=classes, threshold=threshold))

    def close(self) -> None:
        for publisher in self._publishers:
            self._node.destroy_publisher(publisher)
