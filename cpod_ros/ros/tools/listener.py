"""Listen to a live camera for a while, as the node would."""

import time
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
from sensor_msgs.msg import CompressedImage, Image

from cpod_ros.boxes import Size
from cpod_ros.errors import CpodError, FrameError, one_line
from cpod_ros.recordings import cdr
from cpod_ros.recordings.images import RawImage, decode
from cpod_ros.ros.tools.player import ros_node, spin_until
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import FollowingSubscription, offers

DISCOVERY_S, DECODED_FRAMES = 5.0, 5


@dataclass
class Heard:
    topic: str = ""
    offers: list[str] = field(default_factory=list)
    stamps: list[int] = field(default_factory=list)
    kinds: set[tuple[str, Size]] = field(default_factory=set)
    skipped: int = 0
    failures: set[str] = field(default_factory=set)

    @property
    def lost(self) -> int:
        """By DDS's numbering, or by gaps in the stamps in units of the usual period."""
        gaps = np.diff(self.stamps)
        gaps = gaps[gaps > 0]
        periods = np.floor(gaps / np.quantile(gaps, 0.25) + 0.25) if len(gaps) else gaps
        return max(self.skipped, int(np.maximum(periods - 1, 0).sum()))

    def receive(self, delivery: Delivery) -> None:
        try:
            header, image = cdr.read_image(delivery.data, delivery.kind is CompressedImage)
            self.skipped += delivery.skipped
            self.stamps.append(header.stamp)
            if len(self.stamps) <= DECODED_FRAMES:  # more would make us the cause of losses
                name = image.encoding if isinstance(image, RawImage) else image.format
                self.kinds.add((name, decode(image).size))
        except FrameError as error:
            self.failures.add(str(error))


def listen(topic: str, seconds: float) -> Heard:
    heard = Heard()
    with ros_node("cpod_doctor") as (node, executor):
        try:
            name = node.resolve_topic_name(topic)
        except RuntimeError as error:
            raise CpodError(f"'{topic}' is not a topic's name: {one_line(error)}") from error
        choices = [(name, Image), (name, CompressedImage), (f"{name}/compressed", CompressedImage)]
        if spin_until(
            executor, lambda: any(offers(node, choice) for choice in choices), DISCOVERY_S
        ):
            choice = next(choice for choice in choices if offers(node, choice))
            heard.topic = choice[0]
            heard.offers = [
                f"{info.node_name} offers {info.qos_profile.reliability.name.lower()}, "
                f"{info.qos_profile.durability.name.lower()}"
                for info in offers(node, choice)
            ]
            with closing(FollowingSubscription(node, [choice], heard.receive, depth=30)):
                time.sleep(seconds)
    return heard
