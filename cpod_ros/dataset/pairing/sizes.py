"""What a bag says of the camera: the size of its images, and its lens."""

from array import array
from contextlib import suppress

import numpy as np

from cpod_ros.bags import types
from cpod_ros.bags.bag import Bag
from cpod_ros.bags.decoding import deserialize, frames_of, header_of
from cpod_ros.bags.sensors import first_info
from cpod_ros.bags.topic_choice import camera_topics, choose_image_topic, choose_lens_topics
from cpod_ros.core.boxes import Size
from cpod_ros.core.camera import Lens, image_size_of, why_not_its_lens
from cpod_ros.dataset.pairing.video_check import VideoCheck
from cpod_ros.images.encodings import size_of
from cpod_ros.support.errors import BadArgument, FrameError, RecordingError


def camera_beside_boxes(bag: Bag, name: str | None) -> str | None:
    """The image topic that recorded boxes belong to, where the bag leaves no doubt."""
    return choose_image_topic(bag, name) if name or len(camera_topics(bag)) == 1 else None


class Sizes:
    """From the camera's images, or else its CameraInfo. It may change midway."""

    def __init__(self, bag: Bag, image_topic: str | None, check: VideoCheck | None = None) -> None:
        infos = bag.topics_of([types.CAMERA_INFO])
        infos = [topic for topic in infos if "depth" not in topic.lower()] or infos
        rows = array("q")  # stamp, width, height: a dict of hours of frames would be large
        if image_topic:
            for arrival in frames_of(bag, image_topic):
                with suppress(FrameError):  # no box depends on this message
                    header, image = arrival.read()
                    rows.extend([header.stamp, *size_of(image)])
                    if check:
                        check.see(image)
        elif len(infos) == 1:
            for _, data in bag.read(infos[0]):
                with suppress(FrameError):
                    info = deserialize(bag, infos[0], data)
                    rows.extend([header_of(info).stamp, *(image_size_of(info) or (0, 0))])
        table = np.frombuffer(rows, np.int64).reshape(-1, 3)
        order = np.argsort(table[:, 0], kind="stable")
        self._stamps, self._sizes = table[order, 0], table[order, 1:]

    def has_image(self, stamp: int) -> bool:
        return stamp in self._stamps

    def at(self, stamp: int) -> Size | None:
        if not len(self._stamps):
            return None
        width, height = self._sizes[max(self._stamps.searchsorted(stamp, "right") - 1, 0)].tolist()
        return (width, height) if width else None


def lens_of(bag: Bag, topic: str, frame_id: str, rectified: bool) -> Lens:
    """Of the camera whose images or boxes are on `topic`."""
    lenses = set()
    for info in filter(
        None, (first_info(bag, t) for t in choose_lens_topics(bag, topic, frame_id))
    ):
        try:
            lenses.add(Lens.from_camera_info(info, rectified))
        except BadArgument as error:
            raise RecordingError(f"{bag.path}: {error.cause}; give --camera") from error
        if cause := why_not_its_lens(info):
            raise RecordingError(f"{bag.path}: in its CameraInfo {cause}; give --camera")
    if len(lenses) != 1:
        raise RecordingError(
            f"{bag.path}: has {len(lenses)} CameraInfo topics for {topic}; give --camera"
        )
    return lenses.pop()
