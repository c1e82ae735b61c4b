"""Listen to a live camera for a while, as the node would."""

import time
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from cpod_ros.core.boxes import Size
from cpod_ros.images.compression import Compression
from cpod_ros.images.encodings import decode, encoding_of, size_of
from cpod_ros.ros.tools.player import ros_node, spin_until
from cpod_ros.ros.transport.camera import LiveCamera, camera_choices
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import FollowingSubscription, offers
from cpod_ros.support.errors import CpodError, FrameError, one_line

DISCOVERY_S, DECODED_FRAMES = 5.0, 5


@dataclass
class Heard:
    topic: str = ""
    offers: list[str] = field(default_factory=list)
    stamps: list[int] = field(default_factory=list)
    kinds: set[tuple[str, Size]] = field(default_factory=set)
    skipped: int = 0
    failures: set[str] = field(default_factory=set)
    compression: list[Compression] = field(default_factory=list)
    _camera: LiveCamera = field(default_factory=LiveCamera)
    _decoded: int = 0

    @property
    def lost(self) -> int:
        """By DDS's numbering, or by gaps in the stamps in units of the usual period."""
        gaps = np.diff(sorted(self.stamps))
        gaps = gaps[gaps > 0]
        periods = np.floor(gaps / np.quantile(gaps, 0.25) + 0.25) if len(gaps) else gaps
        return max(self.skipped, int(np.maximum(periods - 1, 0).sum()))

    def receive(self, delivery: Delivery) -> None:
        arrivals, _ = self._camera.take(delivery)
        self.skipped += delivery.skipped or 0
        for arrival in arrivals:
            if arrival.header:
                self.stamps.append(arrival.header.stamp)
            if self._camera.is_video and not self._decoded:
                self.failures.clear()  # only the wait for the first key frame
            try:
                image = arrival.read()[1]
                self._decoded += 1
                if self._decoded <= DECODED_FRAMES:  # more would make us the cause of losses
                    self.kinds.add((encoding_of(image), decode(image).size))
                self.compression.append(Compression.of(image, size_of(image)))
            except FrameError as error:
                self.failures.add(str(error))


def listen(topic: str, seconds: float) -> Heard:
    heard = Heard()
    with ros_node("cpod_doctor") as (node, executor):
        try:
            name = node.resolve_topic_name(topic)
        except RuntimeError as error:
            raise CpodError(f"'{topic}' is not a topic's name: {one_line(error)}") from error
        choices = camera_choices(name)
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
            with closing(FollowingSubscription(node, [choice], heard.receive, lambda _: 30)):
                time.sleep(seconds)
    return heard
