"""The messages of a live camera: where they come, and the frames and losses among them."""

from collections import deque
from statistics import median_low
from typing import Any

from sensor_msgs.msg import Image

from cpod_ros.messages import cdr, message_types
from cpod_ros.messages.video import Arrival, Frames
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import Choice, installed, type_name
from cpod_ros.support.errors import FrameError

# By the topic that image_transport gives each.
TRANSPORTS = {
    "compressed": message_types.COMPRESSED_IMAGE,
    "ffmpeg": message_types.FFMPEG_PACKET,
    "foxglove": message_types.COMPRESSED_VIDEO,
}
PACKET_QUEUE = 64
RECENT_GAPS, MAX_GAP_NS = 30, 60 * 10**9


def camera_choices(topic: str, transport: str = "auto") -> list[Choice]:
    """`topic` may be a compressed topic itself, or its base, as with image_transport."""
    kinds = {name: kind for name, each in TRANSPORTS.items() for kind in installed(each)}
    here = [(topic, kind) for kind in kinds.values()]
    below = [(f"{topic}/{name}", kind) for name, kind in kinds.items()]
    raw: list[Choice] = [(topic, Image)]
    if transport == "raw":
        return raw
    raw *= transport == "auto"
    if named := kinds.get(topic.rpartition("/")[2]):
        return [(topic, named), *here, *below, *raw]
    return [*raw, below[0], *here, *below[1:]]


def queue_for(kind: Any) -> int:
    """A video needs every packet, and a CompressedImage may be one. Of raw frames, the newest."""
    return 1 if kind is Image else PACKET_QUEUE


class LiveCamera:
    """Call it from one thread, with every message."""

    def __init__(self) -> None:
        self._frames = Frames[float]()
        self._stamp: int | None = None
        self._gaps: deque[int] = deque(maxlen=RECENT_GAPS)
        self.is_numbered = True  # else losses are estimated from the stamps

    @property
    def is_video(self) -> bool:
        return self._frames.is_video

    def take(self, delivery: Delivery) -> tuple[list[Arrival[float]], int]:
        """The frames that this message completes, and how many messages were lost before it."""
        self.is_numbered, lost = delivery.skipped is not None, delivery.skipped or 0
        done = self._frames.miss() if lost else []
        try:
            header, image = cdr.read_camera(delivery.data, type_name(delivery.kind))
            done += self._frames.take(delivery.arrival, header, image)
        except FrameError as error:
            failed = Arrival(delivery.arrival, None, failure=str(error))
            return [*done, *self._frames.miss(), failed], lost
        return done, lost if self.is_numbered else self._missing_before(header.stamp)

    def _missing_before(self, stamp: int) -> int:
        gap, self._stamp = stamp - (self._stamp or stamp), stamp
        if not 0 < gap < MAX_GAP_NS:
            return 0
        self._gaps.append(gap)
        # From the shorter gaps, as most may hold a loss.
        period = median_low(sorted(self._gaps)[: len(self._gaps) // 2 + 1])
        return max(int(gap / period + 0.25) - 1, 0)
