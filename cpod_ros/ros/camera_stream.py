"""A camera's frames, through the shared network, to safety boxes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.drawing import draw_result
from cpod_ros.picture import Picture
from cpod_ros.recordings import cdr
from cpod_ros.recordings.images import RawImage
from cpod_ros.ros.settings import CameraSettings
from cpod_ros.ros.stream import Stream
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import Choice
from cpod_ros.ros.worker import Worker
from cpod_ros.step.from_images import ImageFrame, ImagePipeline


@dataclass
class WaitingFrame:
    delivery: Delivery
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
        self._worker = worker
        self._buffers = [Letterbox(self._detector.input) for _ in range(2)]
        self._debug_image = self.publishers.add(Image, "debug_image", 1)

    @property
    def _detector(self) -> Detector:
        return cast(ImagePipeline, self.step.pipeline).detector

    def inputs(self) -> list[Choice]:
        """`image` may name the compressed topic itself, or its base, as with image_transport."""
        base, beside = self.topic("image"), self.topic("image/compressed")
        compressed = [(f"{base}/compressed", CompressedImage), (base, CompressedImage)]
        if base.endswith("/compressed"):
            compressed.reverse()
        if beside != self.node.resolve_topic_name(
            f"{self.name}/image/compressed".lstrip("/"), only_expand=True
        ):
            compressed.insert(0, (beside, CompressedImage))
        if self.settings.transport == "compressed":
            return compressed
        raw: list[Choice] = [(base, Image)]
        if self.settings.transport == "raw":
            return raw
        return compressed + raw if base.endswith("/compressed") else raw + compressed

    def about(self) -> dict[str, str]:
        detector = self._detector
        return {
            "provider": detector.provider,
            "model": str(detector.path),
            "candidate_overflows": str(detector.overflows),
        }

    def deactivate(self) -> None:
        super().deactivate()
        self._worker.forget(self)

    def linger(self) -> None:
        self._worker.linger()

    def on_input(self, delivery: Delivery) -> None:
        self.health.on_input(time.monotonic(), delivery.skipped)
        self.health.dropped += self._worker.submit(self, WaitingFrame(delivery))

    def prepare(self, frame: WaitingFrame, buffer: int) -> None:
        try:
            message = cdr.read_image(frame.delivery.data, frame.delivery.kind is CompressedImage)
            frame.prepared = ImageFrame.prepare(*message, self._buffers[buffer])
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
            boxes = self.step(frame.prepared, frame.delivery.arrival, self.publish).boxes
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
