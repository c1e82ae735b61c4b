"""What a node hears beside its camera: tf, odometry and depth images."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from cpod_ros.core.camera import Mount
from cpod_ros.core.transforms import Transforms
from cpod_ros.messages import cdr
from cpod_ros.messages.message_types import ODOMETRY, TF
from cpod_ros.ros.settings import StreamSettings
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import FollowingSubscription, installed
from cpod_ros.step.depth_feed import DepthFeed
from cpod_ros.support.errors import FrameError

POSES = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)  # any publisher suits it
FIXED_POSES = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
TRANSPORT = "/compressedDepth"


class Sensors:
    """It listens only to what the parameters and the margins need."""

    def __init__(self, node: Node, settings: StreamSettings, depth_name: str) -> None:
        self._node, self._settings = node, settings
        self._depth_topic = node.resolve_topic_name(depth_name)
        is_remapped = self._depth_topic != node.resolve_topic_name(depth_name, only_expand=True)
        self._transforms = Transforms(settings.timeout)
        self.depth = DepthFeed(self._transforms, is_expected=is_remapped)
        self._plain: list[Any] = []
        self._following: list[FollowingSubscription] = []

    def mount(self, header: cdr.Header) -> Mount:
        s = self._settings
        if not s.camera_height:
            ground = s.ground_frame
            return Mount.from_transforms(self._transforms, ground, header.frame_id, header.stamp)
        return Mount(
            s.camera_height, s.camera_pitch, s.camera_roll, s.camera_yaw, s.camera_x, s.camera_y
        )

    def listen(self, wants_depth: bool) -> None:
        """Call now and then, as other margins may come to want depth."""
        node, transforms = self._node, self._transforms
        if not self._plain and (wants_depth or not self._settings.camera_height):
            self._subscribe(TF, "/tf", lambda m: transforms.add(m, False), POSES)
            self._subscribe(TF, "/tf_static", lambda m: transforms.add(m, True), FIXED_POSES)
        if wants_depth and not self._following:
            topic = self._depth_topic.removesuffix(TRANSPORT)
            images = [(topic, Image), (topic + TRANSPORT, CompressedImage)]
            images = images[::-1] if topic != self._depth_topic else images
            info = f"{topic.rpartition('/')[0]}/camera_info", CameraInfo
            self._following = [
                FollowingSubscription(node, images, self._on_depth, lambda _: 1),
                FollowingSubscription(node, [info], self._on_info, lambda _: 1),
            ]
            self._subscribe(ODOMETRY, "odom", transforms.add_odometry, POSES)
        for subscription in self._following:
            subscription.follow()

    def close(self) -> None:
        for subscription in self._following:
            subscription.close()
        for plain in self._plain:
            self._node.destroy_subscription(plain)
        self._plain, self._following = [], []

    def _subscribe(self, name: str, topic: str, take: Callable[[Any], None], qos: Any) -> None:
        if kinds := installed(name):
            self._plain.append(self._node.create_subscription(kinds[0], topic, take, qos))
        else:
            self._node.get_logger().error(
                f"{topic} needs {name}, which is not installed", once=True
            )

    def _on_depth(self, delivery: Delivery) -> None:
        with suppress(FrameError):  # the next frame then finds no depth image of its moment
            self.depth.take(*cdr.read_image(delivery.data, delivery.kind is not Image))

    def _on_info(self, delivery: Delivery) -> None:
        with suppress(Exception):  # the middleware's own error, for a damaged message
            self.depth.info = deserialize_message(delivery.data, CameraInfo)
