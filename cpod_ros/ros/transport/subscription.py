"""A subscription that follows what its publishers offer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from cpod_ros.ros.transport.receiver import Delivery, NotForTheExecutor, Receiver

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

Choice = tuple[str, Any]  # a resolved topic and a message type


def type_name(kind: Any) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


def installed(*names: str) -> list[Any]:
    """Those of these message types, such as sensor_msgs/msg/Image, whose package is there."""
    kinds = []
    for name in names:
        package, _, kind = name.partition("/msg/")
        with suppress(ImportError, AttributeError):
            kinds.append(getattr(import_module(f"{package}.msg"), kind))
    return kinds


def offers(node: Node, choice: Choice) -> list[Any]:
    publishers = node.get_publishers_info_by_topic(choice[0])
    return [info for info in publishers if info.topic_type == type_name(choice[1])]


class FollowingSubscription:
    """Takes the first choice that anyone publishes. The callback runs on its own thread.

    A reliable subscriber hears nothing from a best-effort publisher, and a best-effort one
    loses large frames. It starts reliable: then a publisher that sees a match can trust it.
    """

    def __init__(
        self,
        node: Node,
        choices: Sequence[Choice],
        callback: Callable[[Delivery], None],
        depth: Callable[[Any], int],
        reliability: str = "auto",
        linger: Callable[[], None] = lambda: None,
    ) -> None:
        """`depth` says how many messages of a type may wait."""
        self._node, self._choices, self._callback = node, choices, callback
        self._depth, self._reliability = depth, reliability
        self._linger, self._group = linger, NotForTheExecutor()
        self._subscription: Any = None
        self._heard, self._named = False, {type_name(kind) for _, kind in choices}
        self._subscribe(choices[0], reliability != "best_effort")
        self.follow()

    def follow(self) -> None:
        """Call now and then. Nothing changes while messages arrive."""
        heard, self._heard = self._heard, False
        self._receiver.has_one_publisher = self._node.count_publishers(self.choice[0]) <= 1
        for choice in () if heard else (self.choice, *self._choices):
            if offered := [info.qos_profile.reliability for info in offers(self._node, choice)]:
                reliable = self.is_reliable
                if self._reliability == "auto":
                    reliable = ReliabilityPolicy.BEST_EFFORT not in offered
                if (choice, reliable) != (self.choice, self.is_reliable):
                    self._subscribe(choice, reliable)
                return
        if not heard:
            self._name_other_types()

    def _name_other_types(self) -> None:
        """Or the node would only say that its input is silent."""
        topic = self.choice[0]
        for info in self._node.get_publishers_info_by_topic(topic):
            if info.topic_type not in self._named:
                self._named.add(info.topic_type)
                is_installed = bool(installed(info.topic_type))
                why = "cannot be used here" if is_installed else "is not installed"
                self._node.get_logger().error(f"{topic} carries {info.topic_type}, which {why}")

    def close(self) -> None:
        if self._subscription:
            self._receiver.stop()
            self._node.destroy_subscription(self._subscription)
        self._subscription = None

    def _subscribe(self, choice: Choice, reliable: bool) -> None:
        self.close()
        self.choice, self.is_reliable = choice, reliable
        topic, kind = choice

        def receive(delivery: Delivery) -> None:
            self._heard = True
            self._callback(delivery)

        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self._subscription = self._node.create_subscription(
            kind, topic, lambda _: None, QoSProfile(depth=self._depth(kind), reliability=policy),
            callback_group=self._group, raw=True,
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )  # fmt: skip
        self._receiver = Receiver(self._node.context, self._subscription, receive, self._linger)
