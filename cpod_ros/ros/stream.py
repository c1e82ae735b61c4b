"""One camera's side of a node: its margins, its outputs and its health."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2DArray

from cpod_ros.boxes import Size
from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.errors import CpodError, FrameError, one_line
from cpod_ros.recordings.cdr import Header, read_boxes
from cpod_ros.ros import health, interop
from cpod_ros.ros.live_coverage import LiveCoverage
from cpod_ros.ros.obstacles import Obstacles
from cpod_ros.ros.outputs import Outputs, status_message
from cpod_ros.ros.receiver import Delivery
from cpod_ros.ros.settings import StreamSettings
from cpod_ros.ros.subscription import Choice, FollowingSubscription
from cpod_ros.ros.tracking import Tracking

LOG_PAUSE_S = 2.0


def load_margins(settings: StreamSettings) -> Margins:
    if not settings.margins:
        raise CpodError("parameter margins is not set; make a file with `cpod calibrate`")
    return Margins.load(settings.margins, settings.alpha or None)


class Stream(ABC):
    """Results are made and published under `lock`, and so are switches of the margins."""

    margins: Margins
    queue = 1
    publishes_detections = True

    def __init__(self, node: Node, name: str, settings: StreamSettings) -> None:
        self.node, self.name, self.settings = node, name, settings
        self.lock = threading.RLock()
        self.health = health.Health(
            settings.timeout, settings.deadline, getattr(settings, "frozen_frames", 0)
        )
        self.is_active = False
        self.camera_info: Any = None
        self._tracking = Tracking() if settings.track else None
        self._obstacles = Obstacles(node, settings) if settings.ground else None
        # Nothing below can fail, so no publisher is left behind.
        self.outputs = Outputs(node, name and f"{name}/", self.publishes_detections)
        if self._obstacles:
            self._obstacles.advertise(self.outputs)
        self._interop = interop.publishers(self.outputs)
        self._subscriptions: list[FollowingSubscription] = []
        self._announced: object = None
        self._next_log = 0.0

    @abstractmethod
    def inputs(self) -> list[Choice]: ...

    @abstractmethod
    def on_input(self, delivery: Delivery) -> None: ...

    def linger(self) -> None:
        """Block while a newer input would be more useful than the one that waits."""
        return

    @abstractmethod
    def adoption(self, margins: Margins) -> Callable[[], None]:
        """Raises unless the margins suit this stream; else returns what puts them to work."""

    @abstractmethod
    def about(self) -> dict[str, str]: ...

    def prepare_switch(self, settings: StreamSettings) -> Callable[[], None]:
        """Does all that can fail, and returns the switch itself."""
        margins = load_margins(settings)
        adopt = self.adoption(margins)

        def switch() -> None:
            with self.lock:
                adopt()
                if not self._announced or margins.contents.drift != self.margins.contents.drift:
                    self.health.watch_drift(margins.contents.drift)
                self.margins, self.settings = margins, settings
                self._coverage = LiveCoverage(margins)
                self.outputs.publish_margins(margins)
                self.announce()
            self.node.get_logger().info(f"{self._label}{margins.origin}: {margins.promise}")

        return switch

    def topic(self, name: str) -> str:
        return str(self.node.resolve_topic_name(f"{self.name}/{name}" if self.name else name))

    def activate(self) -> None:
        self.is_active, node = True, self.node
        truths, infos = self.topic("ground_truth"), self.topic("camera_info")
        self._subscriptions = [
            FollowingSubscription(
                node,
                self.inputs(),
                self.on_input,
                self.queue,
                self.settings.reliability,
                self.linger,
            ),
            FollowingSubscription(node, [(truths, Detection2DArray)], self._on_truth, 100),
        ]
        if self.needs_camera_info:
            self._subscriptions.append(
                FollowingSubscription(node, [(infos, CameraInfo)], self._on_info, 1)
            )
        self.announce()

    @property
    def needs_camera_info(self) -> bool:
        return self.settings.ground

    def deactivate(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
        with self.lock:
            was_active, self.is_active, self._subscriptions = self.is_active, False, []
            if was_active:
                self.announce()

    def close(self) -> None:
        if self._obstacles:
            self._obstacles.close()
        self.outputs.close()

    def tick(self) -> None:
        for subscription in self._subscriptions:
            subscription.follow()
        with self.lock:
            self.announce()
            pairs = self._coverage.take_pairs()
        for result, truths in pairs:
            self._coverage.score(result, truths)

    def emit(
        self,
        header: Header,
        result: SafetyBoxes,
        ids: Sequence[str],
        arrival: float,
        size: Size | None,
    ) -> None:
        if self._tracking:
            ids = self._tracking.ids(header.stamp, result.detections)
        self.outputs.publish_boxes(header, result, ids)
        now, age = time.monotonic(), (self.node.get_clock().now().nanoseconds - header.stamp) / 1e9
        if self._obstacles:
            self._obstacles.publish(header, result, ids, self.margins, self.camera_info, size)
        for publisher, convert in self._interop:
            if publisher.get_subscription_count():
                publisher.publish(convert(header, result, ids, size))
        self.outputs.publish_latency(now - arrival)
        self.health.on_result(now, now - arrival, age)
        self._coverage.on_result(header.stamp, result)

    def refuse(self, error: Exception) -> None:
        """No output for this frame: an empty array would read as a clear road."""
        cause = one_line(error) if isinstance(error, FrameError) else repr(error)
        with self.lock:
            self.health.on_failure(cause)
            self.announce()

    def state(self) -> tuple[int, str]:
        if not self.is_active:
            return health.STALE, "the promise does not apply: the node is inactive"
        level, reasons = self.health.state(time.monotonic())
        return (
            level,
            f"the promise does not apply: {'; '.join(reasons)}" if level else "the promise applies",
        )

    def announce(self) -> None:
        """Publishes the latched state if it has changed."""
        level, text = self.state()
        distance = self._obstacles and self._obstacles.promise
        if (current := (text, self.margins, distance)) != self._announced:
            self._announced = current
            self.outputs.promise.publish(self._status(level, text, {}))
            if level and self._is_news() and time.monotonic() > self._next_log:
                self._next_log = time.monotonic() + LOG_PAUSE_S
                self.node.get_logger().warning(self._label + text)

    def _is_news(self) -> bool:
        """Starting and stopping are not worth a warning."""
        return self.is_active and bool(self.health.published or self.health.failed)

    def diagnose(self) -> DiagnosticStatus:
        with self.lock:
            level, text = self.state()
            figures = self.health.figures(time.monotonic()) | self._coverage.figures()
        if self._obstacles and self._obstacles.promise.startswith("none") and not level:
            level, text = health.WARN, f"{text}; obstacles: {self._obstacles.promise}"
        for main in self._subscriptions[:1]:
            figures["input"] = main.choice[0]
            figures["reliability"] = "reliable" if main.is_reliable else "best_effort"
        return self._status(level, text, figures)

    @property
    def _label(self) -> str:
        return f"{self.name}: " if self.name else ""

    def _status(self, level: int, text: str, figures: dict[str, str]) -> DiagnosticStatus:
        values = {
            "applies": str(level == health.OK).lower(),
            "promise": self.margins.promise,
            "exact": str(self.margins.contents.exact).lower(),
            "margins": self.margins.origin,
            **self.about(),
            **figures,
        }
        if self._obstacles:
            values["distance_promise"] = self._obstacles.promise
        name = f"{self.node.get_fully_qualified_name()}: {self.name or 'promise'}"
        status = status_message(name, level, text, values)
        status.hardware_id = self.name or "camera"
        return status

    def _on_truth(self, delivery: Delivery) -> None:
        with suppress(FrameError):
            message = read_boxes(delivery.data)
            with self.lock:
                self._coverage.on_truth(message.header.stamp, message.boxes)

    def _on_info(self, delivery: Delivery) -> None:
        with suppress(Exception):  # the middleware's own error, for a damaged message
            self.camera_info = deserialize_message(delivery.data, CameraInfo)
