"""A camera's frames, through the shared network, to safety boxes."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.detector.appearance import appearance
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.drawing import draw_result
from cpod_ros.picture import Picture
from cpod_ros.recordings import cdr
from cpod_ros.recordings.images import RawImage, decode
from cpod_ros.ros.settings import CameraSettings
from cpod_ros.ros.stream import Stream
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import Choice
from cpod_ros.ros.worker import Worker
from cpod_ros.step.from_images import Pipeline
from cpod_ros.step.messages import row_ids


@dataclass
class WaitingFrame:
    data: bytes
    is_compressed: bool
    arrival: float
    decoded: tuple[cdr.Header, Picture] | Exception | None = None
    appearance: tuple[float, ...] = ()


class CameraStream(Stream):
    _pipeline: Pipeline

    def __init__(
        self,
        node: Node,
        name: str,
        settings: CameraSettings,
        detector: Detector,
        check: Callable[[Margins], None],
        worker: Worker[WaitingFrame],
    ) -> None:
        super().__init__(node, name, settings)
        self._transport, self._detector, self._check, self._worker = (
            settings.transport,
            detector,
            check,
            worker,
        )
        self._buffers = [Letterbox(detector.input) for _ in range(2)]
        self._debug_image = self.outputs.add(Image, "debug_image", 1)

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
        if self._transport == "compressed":
            return compressed
        raw: list[Choice] = [(base, Image)]
        if self._transport == "raw":
            return raw
        return compressed + raw if base.endswith("/compressed") else raw + compressed

    def adoption(self, margins: Margins) -> Callable[[], None]:
        self._check(margins)
        pipeline = Pipeline(self._detector, margins)
        return lambda: setattr(self, "_pipeline", pipeline)

    def about(self) -> dict[str, str]:
        detector = self._pipeline.detector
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
        frame = WaitingFrame(delivery.data, delivery.kind is CompressedImage, delivery.arrival)
        self.health.dropped += self._worker.submit(self, frame)

    def prepare(self, frame: WaitingFrame, buffer: int) -> None:
        try:
            header, image = cdr.read_image(frame.data, frame.is_compressed)
            picture = decode(image, self._detector.input.size)
            frame.appearance = appearance(self._buffers[buffer].fill(picture))
            frame.decoded = header, picture
        except Exception as error:  # whatever it is, the next frame may be fine
            frame.decoded = error.with_traceback(None)

    def process(self, frame: WaitingFrame, buffer: int) -> None:
        if not isinstance(frame.decoded, tuple):
            self.refuse(frame.decoded or RuntimeError("the frame was not prepared"))
            return
        (header, picture), letterbox, result = frame.decoded, self._buffers[buffer], None
        try:
            self.frame_size = picture.size
            self.margins.check_resolution(picture.size)
            candidates = self._detector.infer(letterbox)
            with self.lock:
                if not self.is_active:
                    return
                result = self._pipeline.finish(candidates, letterbox)
                self.emit(header, result, row_ids(result), frame.arrival, frame.appearance)
        except Exception as error:
            self.refuse(error)
        if self.is_active and self._debug_image.get_subscription_count():
            self._draw(header, picture, result)

    def _draw(self, header: cdr.Header, picture: Picture, result: SafetyBoxes | None) -> None:
        state = self.state()
        text = self.margins.promise if state.applies else str(state)
        try:
            pixels = draw_result(picture.bgr(), result, text, not state.applies)
            image = RawImage(
                *picture.size, "bgr8", False, 3 * picture.size[0], pixels.reshape(-1).data
            )
            self._debug_image.publish(cdr.write_image(header, image))
        except Exception as error:  # a picture for people must not stop the boxes
            self.node.get_logger().warning(f"No debug image: {error!r}", throttle_duration_sec=10)
