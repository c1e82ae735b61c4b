"""One camera's side of a node: its margins, its inputs, and the way of a result out."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2DArray

from cpod_ros.boxes import Size
from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.errors import CpodError, FrameError, one_line
from cpod_ros.monitors.health import Answer, Health
from cpod_ros.monitors.live_coverage import LiveCoverage
from cpod_ros.monitors.promise_state import PromiseState
from cpod_ros.recordings.cdr import Header, read_boxes
from cpod_ros.ros.outputs import interop
from cpod_ros.ros.outputs.obstacles import Obstacles
from cpod_ros.ros.outputs.publishers import Outputs
from cpod_ros.ros.outputs.status import StatusReporter
from cpod_ros.ros.settings import StreamSettings
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import Choice, FollowingSubscription
from cpod_ros.step.tracking import Tracking
from cpod_ros.text import printable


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
        self.health = Health(
            settings.timeout, settings.deadline, getattr(settings, "frozen_frames", 0)
        )
        self.is_active = False
        self.camera_info: Any = None
        self.frame_size: Size | None = None  # of the latest frame, even if it was refused
        self._tracking = Tracking() if settings.track else None
        self._obstacles = Obstacles(node, settings) if settings.ground else None
        # Nothing below can fail, so no publisher is left behind.
        self.outputs = Outputs(node, name and f"{name}/", self.publishes_detections)
        self._status = StatusReporter(node, name, self.outputs, self.state, self._describe)
        if self._obstacles:
            self._obstacles.advertise(self.outputs)
        self._interop = interop.publishers(self.outputs)
        self._subscriptions: list[FollowingSubscription] = []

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

    def start(self) -> None:
        """Loads the margins, and from then on reports on the promise."""
        margins = load_margins(self.settings)
        self._use(margins, self.adoption(margins))
        self._status.start()

    def prepare_switch(self, changes: dict[str, Any]) -> Callable[[], None]:
        """Does all that can fail, and returns the switch itself."""
        settings = replace(self.settings, **changes)
        if "margins" in changes:
            margins = load_margins(settings)
            self._check_fits_the_camera(margins)
        else:  # the file on disk may be another by now
            margins = Margins(self.margins.contents, settings.alpha or None, self.margins.origin)
        adopt = self.adoption(margins)

        def switch() -> None:
            with self.lock:
                self.settings = settings
                self._use(margins, adopt)
                self._status.announce(even_if_unchanged=True)

        return switch

    def _use(self, margins: Margins, adopt: Callable[[], None]) -> None:
        adopt()
        self.margins, self._coverage = margins, LiveCoverage(margins)
        self.health.watch_drift(margins.contents.drift)
        self.outputs.publish_margins(margins)
        label = f"{self.name}: " if self.name else ""
        self.node.get_logger().info(printable(f"{label}{margins.origin}: {margins.promise}"))

    def _check_fits_the_camera(self, margins: Margins) -> None:
        """Until a frame shows its size, the camera is taken to be what the present margins say."""
        sizes = [self.frame_size] if self.frame_size else self.margins.contents.resolutions
        if sizes and set(sizes).isdisjoint(margins.contents.resolutions):
            margins.check_resolution(sizes[0])

    def topic(self, name: str) -> str:
        return str(self.node.resolve_topic_name(f"{self.name}/{name}" if self.name else name))

    def activate(self) -> None:
        self.health.start_afresh()
        self.is_active = True
        truths, infos = self.topic("ground_truth"), self.topic("camera_info")
        self._subscribe(
            self.inputs(), self.on_input, self.queue, self.settings.reliability, self.linger
        )
        self._subscribe([(truths, Detection2DArray)], self._on_truth, 100)
        if self.needs_camera_info:
            self._subscribe([(infos, CameraInfo)], self._on_info, 1)
        self._status.announce()

    def _subscribe(self, *how: Any) -> None:
        """One by one, so that `deactivate` finds those made before one that failed."""
        self._subscriptions.append(FollowingSubscription(self.node, *how))

    @property
    def needs_camera_info(self) -> bool:
        return self.settings.ground

    def deactivate(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
        with self.lock:
            self.is_active, self._subscriptions = False, []
            self._status.announce()

    def close(self) -> None:
        self._status.stop()
        if self._obstacles:
            self._obstacles.close()
        self.outputs.close()

    def tick(self) -> None:
        for subscription in self._subscriptions:
            subscription.follow()
        self._status.log_news()
        self._coverage.score_waiting()

    def emit(
        self,
        header: Header,
        result: SafetyBoxes,
        ids: Sequence[str],
        arrival: float,
        appearance: Sequence[float] = (),
    ) -> None:
        """Settles the promise for this frame and says so. Only then do its boxes go out."""
        if self._tracking:
            ids = self._tracking.ids(header.stamp, result.detections)
        size, view, why_no_distance = self.frame_size, None, ""
        if self._obstacles:
            try:
                view = self._obstacles.view(header, self.margins, self.camera_info, size)
            except FrameError as error:
                why_no_distance = printable(error)
        now, age = time.monotonic(), (self.node.get_clock().now().nanoseconds - header.stamp) / 1e9
        answer = Answer(now - arrival, age, result.detections, appearance, why_no_distance)
        self.health.on_answer(now, answer)
        self._status.announce()

        self.outputs.publish_boxes(header, result, ids)
        self.outputs.publish_latency(time.monotonic() - arrival)
        if self._obstacles and view:
            self._obstacles.publish(header, result, ids, self.margins, view)
        for publisher, convert in self._interop:
            if publisher.get_subscription_count():
                publisher.publish(convert(header, result, ids, size))
        self._coverage.on_result(header.stamp, result)

    def refuse(self, error: Exception) -> None:
        """No output for this frame: an empty array would read as a clear road."""
        cause = one_line(error) if isinstance(error, FrameError) else repr(error)
        self.health.on_failure(printable(cause))
        self._status.announce()

    def state(self) -> PromiseState:
        return self.health.state(time.monotonic()) if self.is_active else PromiseState()

    def diagnose(self) -> DiagnosticStatus:
        figures = self.health.figures(time.monotonic()) | self._coverage.figures()
        for main in self._subscriptions[:1]:
            figures["input"] = main.choice[0]
            figures["reliability"] = "reliable" if main.is_reliable else "best_effort"
        return self._status.message(self.state(), figures)

    def _describe(self) -> dict[str, str]:
        margins, resolution = self.margins, "checked"
        if not margins.contents.resolutions:
            resolution = "unverified: the margins do not record one"
        elif not self.frame_size:
            resolution = "unverified: no camera_info" if self.needs_camera_info else "no frame yet"
        values = {
            "promise": margins.promise,
            "alpha": ",".join(f"{name}={rule.alpha:g}" for name, rule in margins.rules.items()),
            "exact": str(margins.contents.exact).lower(),
            "margins": margins.origin,
            "resolution": resolution,
            "age": "checked"
            if self.health.knows_the_age
            else "unverified: stamps of another clock",
            **self.about(),
        }
        if self._obstacles:
            values["distance_promise"] = self._obstacles.promise
        return values

    def _on_truth(self, delivery: Delivery) -> None:
        with suppress(FrameError):
            message = read_boxes(delivery.data)
            self._coverage.on_truth(message.header.stamp, message.boxes)

    def _on_info(self, delivery: Delivery) -> None:
        with suppress(Exception):  # the middleware's own error, for a damaged message
            self.camera_info = deserialize_message(delivery.data, CameraInfo)
