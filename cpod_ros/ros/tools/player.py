"""`cpod play`: publish bags where `ros2 bag play` is missing, in time or in lock step."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from vision_msgs.msg import Detection2DArray

from cpod_ros.bags import types
from cpod_ros.bags.bag import DETECTIONS_TOPIC, IMAGE_TYPES, Bag, open_bag
from cpod_ros.bags.decoding import boxes_of, image_of
from cpod_ros.bags.topic_choice import is_depth_topic
from cpod_ros.messages import cdr
from cpod_ros.messages.message_types import ODOMETRY, TF
from cpod_ros.messages.video import Frames
from cpod_ros.ros import process
from cpod_ros.ros.transport.subscription import installed
from cpod_ros.support.errors import CpodError, FrameError, RecordingError
from cpod_ros.support.ledger import Ledger
from cpod_ros.support.progress import progress

log = logging.getLogger(__name__)

DISCOVERY_GRACE_S = 0.3  # the subscriber's side of a match can lag behind ours
CONVERTIBLE = (types.IMAGE, types.COMPRESSED_IMAGE, types.BOXES, types.CAMERA_INFO, TF, ODOMETRY)


@dataclass(frozen=True)
class PlayOptions:
    rate: float = 1.0
    loop: bool = False
    clock: bool = False
    best_effort: bool = False
    lock_step: str | None = None  # the topic whose answer each frame waits for
    wait: float = 30.0  # for a subscriber, in seconds
    timeout: float = 10.0  # for an answer, in seconds


@contextmanager
def ros_node(name: str) -> Iterator[tuple[Any, SingleThreadedExecutor]]:
    """A plain node in a context of its own, set up for large frames."""
    process.use_dds_profiles()
    process.reuse_frame_memory()
    context = rclpy.Context()
    rclpy.init(context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(name, context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node, executor
    finally:
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()


def spin_until(
    executor: SingleThreadedExecutor, done: Callable[[], object], seconds: float
) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if (left := deadline - time.monotonic()) <= 0:
            return False
        executor.spin_once(timeout_sec=min(left, 0.02))
    return True


class Player:
    def __init__(
        self,
        node: Any,
        executor: SingleThreadedExecutor,
        options: PlayOptions,
        on_answer: Callable[[bytes], None] = lambda _: None,
    ) -> None:
        self._node, self._executor, self._options = node, executor, options
        self._on_answer = on_answer
        self._publishers: dict[str, Any] = {}
        self._clock = node.create_publisher(Clock, "/clock", 10) if options.clock else None
        self._answered: int | None = None
        self.frames = self.unanswered = self.skipped = 0
        if options.lock_step:
            node.create_subscription(
                Detection2DArray, options.lock_step, self._answer, 10, raw=True
            )

    def play(self, paths: Sequence[Path]) -> None:
        while True:
            for path in paths:
                with open_bag(path) as bag:
                    self._play(bag)
            if not self._options.loop:
                break
        spin_until(self._executor, lambda: False, DISCOVERY_GRACE_S)  # let the last ones arrive

    def _play(self, bag: Bag) -> None:
        topics = [topic for topic in bag.topics if self._advertise(bag, topic)]
        if not topics:
            raise RecordingError(f"{bag.path}: has no messages of a type that is installed")
        images = [topic for topic in bag.topics_of(IMAGE_TYPES) if topic in topics]
        images = [topic for topic in images if not is_depth_topic(bag, topic)]  # no node answers it
        boxes = [topic for topic in topics if topic == DETECTIONS_TOPIC]
        if not self.frames:
            self._wait_for_subscriber(images + boxes or topics)
        is_for_margin_node = self._is_heard(boxes) and not self._is_heard(images)
        frames = boxes if is_for_margin_node else images or boxes or topics
        ledger, cameras = Ledger(bag.path), {topic: Frames[None]() for topic in frames}
        start, total = None, sum(bag.topics[topic].count for topic in topics)
        for topic, recorded, data in progress(
            bag.messages(topics), f"Playing {bag.path.name}", total
        ):
            start = start or (time.monotonic(), recorded)
            if not self._options.lock_step:
                due = start[0] + (recorded - start[1]) / 1e9 / self._options.rate
                time.sleep(max(due - time.monotonic(), 0))
            if self._clock:
                now = Clock()
                now.clock.sec, now.clock.nanosec = divmod(recorded, cdr.NANOSECONDS)
                self._clock.publish(now)
            try:
                data = as_current_cdr(bag, topic, data)
            except FrameError as error:
                ledger.leave_out("messages", f"on {topic}: {error}")
                self.skipped += 1
                continue
            self._answered = None
            self._publishers[topic].publish(data)
            self.frames += topic in frames
            if topic in frames and self._options.lock_step and self._is_heard([topic]):
                self._wait_for_answer(bag.topics[topic].type, data, cameras[topic])
        ledger.report()

    def _advertise(self, bag: Bag, name: str) -> bool:
        topic = bag.topics[name]
        if not topic.count or (name == "/clock" and self._clock):
            return False
        if not topic.is_readable or (bag.is_ros1(name) and topic.type not in CONVERTIBLE):
            return _leave_out(bag, name, f"{topic.type} in {topic.encoding} is not converted")
        if name not in self._publishers:
            if not (kinds := installed(topic.type)):
                return _leave_out(bag, name, f"{topic.type} is not installed")
            qos = QoSProfile(depth=10)
            if self._options.best_effort:
                qos.reliability = ReliabilityPolicy.BEST_EFFORT
            if name == "/tf_static":
                qos = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self._publishers[name] = self._node.create_publisher(kinds[0], name, qos)
        return True

    def _is_heard(self, topics: list[str]) -> bool:
        return any(self._publishers[topic].get_subscription_count() for topic in topics)

    def _wait_for_subscriber(self, topics: list[str]) -> None:
        answers, seconds = self._options.lock_step, self._options.wait

        def is_ready() -> bool:
            return self._is_heard(topics) and (not answers or self._node.count_publishers(answers))

        if seconds and not spin_until(self._executor, is_ready, 1):
            wanted = " or ".join(topics) + f" that answers on {answers} (--answers)" * bool(answers)
            log.info("Waiting up to %g s for a subscriber to %s", seconds, wanted)
        if not spin_until(self._executor, is_ready, seconds) and answers:
            raise CpodError(f"no node takes {' or '.join(topics)} and answers on {answers}")
        spin_until(self._executor, lambda: False, DISCOVERY_GRACE_S)

    def _wait_for_answer(self, kind: str, data: bytes, camera: Frames[None]) -> None:
        try:
            stamp = cdr.read_header(data).stamp
            if kind in IMAGE_TYPES:  # a video's packet may complete no frame, or an earlier one
                if not (arrivals := camera.take(None, *cdr.read_camera(data, kind))):
                    return
                stamp = arrivals[-1].read()[0].stamp
        except FrameError:  # no answer will come, or none could be told to be this frame's
            self.unanswered += 1
            return
        timeout = self._options.timeout
        self.unanswered += not spin_until(self._executor, lambda: self._answered == stamp, timeout)

    def _answer(self, data: bytes) -> None:
        self._answered = cdr.read_header(data).stamp
        self._on_answer(data)


def _leave_out(bag: Bag, topic: str, cause: str) -> bool:
    count = bag.topics[topic].count
    log.warning("%s: not playing %d messages on %s, as %s", bag.path, count, topic, cause)
    return False


def as_current_cdr(bag: Bag, topic: str, data: bytes) -> bytes:
    """ROS 1 and Foxy stored other layouts than today's."""
    kind = bag.topics[topic].type
    if kind == types.BOXES:
        with suppress(FrameError):
            if not bag.is_ros1(topic) and cdr.read_boxes(data):
                return bytes(data)
        return cdr.write_boxes(boxes_of(bag, topic, data))
    if not bag.is_ros1(topic):
        return bytes(data)
    if kind in IMAGE_TYPES:
        return cdr.write_image(*image_of(bag, topic, data))
    try:
        return bytes(types.typestore().ros1_to_cdr(data, kind))
    except Exception as error:  # a damaged message can raise anything in rosbags
        raise FrameError(f"a damaged {kind} message") from error
