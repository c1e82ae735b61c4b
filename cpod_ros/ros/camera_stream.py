"""A camera's frames, through the shared network, to safety boxes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from cpod_ros.conformal.safety_boxes import SafetyBoxes
from cpod_ros.core.picture import Picture
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.images.encodings import RawImage
from cpod_ros.margins.margins import Margins
from cpod_ros.messages import cdr
from cpod_ros.messages.video import Arrival
from cpod_ros.ros.settings import CameraSettings
from cpod_ros.ros.stream import Stream
from cpod_ros.ros.transport.camera import LiveCamera, camera_choices, queue_for
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import Choice
from cpod_ros.ros.worker import Worker
from cpod_ros.step.drawing import draw_result
from cpod_ros.step.from_images import ImageFrame, ImagePipeline


@dataclass
class WaitingFrame:
    arrival: Arrival[float]
    prepared: ImageFrame | Exception | None = None


class CameraStream(Stream[ImageFrame]):
    settings: CameraSettings

    def __init__(
        self,
        node: Node,
        name: str,
        settings: CameraSettings,
        pipeline_for: Callable[[Margins], ImagePipeline],
        worker: Worker[WaitingFrame],
    ) -> None:
        super().__init__(node, name, settings, pipeline_for)
        self._worker, self._camera = worker, LiveCamera()
        self._buffers = [Letterbox(self._detector.input) for _ in range(2)]
        self._debug_image = self.publishers.add(Image, "debug_image", 1)

    @property
    def _detector(self) -> Detector:
        return cast(ImagePipeline, self.step.pipeline).detector

    def inputs(self) -> list[Choice]:
        choices = camera_choices(self.topic("image"), self.settings.transport)
        beside, unmapped = self.topic("image/compressed"), f"{self.name}/image/compressed"
        is_remapped = beside != self.node.resolve_topic_name(unmapped.lstrip("/"), only_expand=True)
        if is_remapped and self.settings.transport != "raw":
            first = next(i for i, (_, kind) in enumerate(choices) if kind is not Image)
            choices.insert(first, (beside, CompressedImage))
        return choices

    def queue(self, kind: Any) -> int:
        return queue_for(kind)

    def about(self) -> dict[str, str]:
        detector = self._detector
        return {
            "provider": detector.provider,
            "cpu_operators": ", ".join(detector.cpu_operators),
            "model": str(detector.path),
            "candidate_overflows": str(detector.overflows),
            "losses": "counted" if self._camera.is_numbered else "estimated from the stamps",
        }

    def deactivate(self) -> None:
        super().deactivate()
        self._worker.forget(self)

    def activate(self) -> None:
        self._camera = LiveCamera()  # a video has gone on meanwhile
        super().activate()

    def linger(self) -> None:
        if not self._camera.is_video:  # its packets are decoded as they come
            self._worker.linger()

    def on_input(self, delivery: Delivery) -> None:
        try:
            arrivals, lost = self._camera.take(delivery)
        except Exception as error:  # whatever it is, the next key frame may be fine
            self._camera = LiveCamera()
            arrivals, lost = [Arrival(delivery.arrival, None, failure=repr(error))], 0
        self.health.on_input(time.monotonic(), lost)
        for arrival in arrivals:
            is_newest = arrival is arrivals[-1] and not delivery.is_overtaken
            if not is_newest or self._worker.submit(self, WaitingFrame(arrival)):
                self.health.dropped += 1

    def prepare(self, frame: WaitingFrame, buffer: int) -> None:
        try:
            frame.prepared = ImageFrame.prepare(*frame.arrival.read(), self._buffers[buffer])
        except Exception as error:  # whatever it is, the next frame may be fine
            frame.prepared = error.with_traceback(None)

    def process(self, frame: WaitingFrame, buffer: int) -> None:
        if not isinstance(frame.prepared, ImageFrame):
            self.refuse(frame.prepared or RuntimeError("the frame was not prepared"))
            return
        if not self.step.wants(frame.prepared):
            return
        boxes = None
        try:
            boxes = self.step(frame.prepared, frame.arrival.time, self.publish).boxes
        except Exception as error:
            self.refuse(error)
        if self.is_active and self._debug_image.get_subscription_count():
            self._draw(frame.prepared.header, frame.prepared.picture, boxes)

    def _draw(self, header: cdr.Header, picture: Picture, boxes: SafetyBoxes | None) -> None:
        state = self.state()
        text = self.margins.promise if state.applies else str(state)
        try:
            pixels = draw_result(picture.bgr(), boxes, text, not state.applies)
            image = RawImage(*picture.size, "bgr8", False, pixels[0].size, pixels.reshape(-1).data)
            self._debug_image.publish(cdr.write_image(header, image))
        except Exception as error:  # a picture for people must not stop the boxes
            self.node.get_logger().warning(f"No debug image: {error!r}", throttle_duration_sec=10)
