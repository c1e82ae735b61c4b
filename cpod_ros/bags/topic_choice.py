"""Which of a bag's topics holds the camera, the labels, ranges or what the user named."""

import re
from collections.abc import Collection
from itertools import islice
from os.path import commonprefix

from cpod_ros.bags import types
from cpod_ros.bags.bag import IMAGE_TYPES, TRUTH_TOPIC, Bag
from cpod_ros.bags.decoding import first_header, image_of
from cpod_ros.core.transforms import frame_name
from cpod_ros.images.encodings import CompressedImage, RawImage, encoding_of, is_depth
from cpod_ros.messages import message_types
from cpod_ros.support.errors import FrameError, RecordingError

PROBED_FOR_DEPTH = 3
TRANSPORT = re.compile(r"/(compressedDepth|compressed|ffmpeg|foxglove)$")
OWN_OUTPUTS = ("/debug_image", "/obstacle_points", "/clearing_points")
NO_RANGES = "none"


class NoLabels(RecordingError):
    """The bag may still serve the drift monitor."""


def named_topic(bag: Bag, name: str, kinds: Collection[str]) -> str:
    """The topic that the user named, with or without its leading slash."""
    found = bag.topics_of(kinds)
    for topic in found:
        if topic.lstrip("/") == name.lstrip("/"):
            return topic
    kind = " or ".join(dict.fromkeys(kind.split("/")[-1] for kind in kinds))
    raise RecordingError(
        f"{bag.path}: has no {kind} messages on {name}; it has: {', '.join(found) or 'none'}"
        + _unreadable(bag)
    )


def choose_image_topic(bag: Bag, name: str | None) -> str:
    if name:
        return named_topic(bag, name, IMAGE_TYPES)
    # Without a camera, the error about the first frame says best what the topic holds instead.
    found = camera_topics(bag) or _sensor_topics(bag, IMAGE_TYPES)
    return _only(bag, found, "image", "--image-topic")


def camera_topics(bag: Bag) -> list[str]:
    found = _sensor_topics(bag, IMAGE_TYPES)
    return _one_transport_each([t for t in found if not _is_no_camera(t, _first_images(bag, t))])


def depth_topics(bag: Bag) -> list[str]:
    found = [t for t in bag.topics_of(IMAGE_TYPES) if is_depth_topic(bag, t)]
    # An infrared camera may send 16UC1 too, and /compressed may have lost the depths.
    found = [t for t in found if "depth" in t.lower()] or found
    found = [t for t in found if f"{t}Depth" not in found]
    return _one_transport_each(found)


def range_topics(bag: Bag) -> list[str]:
    return _sensor_topics(bag, [message_types.CLOUD, message_types.SCAN]) + depth_topics(bag)


def refuses_ranges(name: str | None) -> bool:
    return (name or "").strip().lower() == NO_RANGES


def choose_range_topic(bag: Bag, name: str | None) -> str | None:
    if refuses_ranges(name):
        return None
    if name:
        found = bag.topics_of([message_types.CLOUD, message_types.SCAN, *IMAGE_TYPES])
        topic = next((each for each in found if each.lstrip("/") == name.lstrip("/")), None)
        if not topic or (
            topic in camera_topics(bag) and not _has_16_bits(_first_images(bag, topic))
        ):
            raise RecordingError(
                f"{bag.path}: has no clouds, scans or depth images on {name}; it has them on: "
                + (", ".join(range_topics(bag)) or "no topic")
            )
        return topic
    found = range_topics(bag)
    return _only(bag, found, "range", "--range-topic to name one, or none") if found else None


def choose_lens_topics(bag: Bag, topic: str | None, frame_id: str) -> list[str]:
    """The CameraInfo topics that suit these images or boxes best: by their name, then frame."""

    def likeness(info: str) -> tuple[int, bool]:
        shared = commonprefix([info.split("/")[:-1], (topic or "").split("/")])  # noqa: RUF071
        header = first_header(bag, info)
        return len(shared), bool(header and frame_name(header.frame_id) == frame_name(frame_id))

    found = bag.topics_of([types.CAMERA_INFO])
    if len(found) < 2:
        return found
    # Of two with as much in common, the one that does not go on into another folder.
    likenesses = {info: (*likeness(info), -info.count("/")) for info in found}
    return [info for info in found if likenesses[info] == max(likenesses.values())]


def _sensor_topics(bag: Bag, kinds: Collection[str]) -> list[str]:
    return [topic for topic in bag.topics_of(kinds) if not topic.endswith(OWN_OUTPUTS)]


def _one_transport_each(topics: list[str]) -> list[str]:
    """One sensor's raw and compressed topics are one."""
    return [t for t in topics if TRANSPORT.sub("", t) not in set(topics) - {t}]


def choose_truth_topic(bag: Bag, name: str | None, detections: str | None = None) -> str:
    if name:
        try:
            return named_topic(bag, name, [types.BOXES])
        except RecordingError as error:
            raise NoLabels(str(error)) from error
    found = [topic for topic in bag.topics_of([types.BOXES]) if topic != detections]
    if usual := [topic for topic in found if topic.strip("/") == TRUTH_TOPIC.strip("/")]:
        return usual[0]
    # A detector's own boxes as labels would give margins near zero.
    outputs = ("detections", "safety_boxes", "inner_boxes", "remembered_boxes")
    found = [topic for topic in found if not any(word in topic.lower() for word in outputs)]
    if not found:
        raise NoLabels(
            f"{bag.path}: has no labels (a Detection2DArray on {TRUTH_TOPIC}); "
            f"give --truth-topic, --labels or --teacher{_unreadable(bag)}"
        )
    return _only(bag, found, "label", "--truth-topic")


def is_depth_topic(bag: Bag, topic: str) -> bool:
    images = _first_images(bag, topic)
    return _is_no_camera(topic, images) and any(image.data for image in images)


def _is_no_camera(topic: str, images: list[RawImage | CompressedImage]) -> bool:
    """Its first messages are depth images, or the empty ones of a transport that failed."""
    # Only in mono16 can a message be either, so only there does the name count.
    if "depth" in topic.lower() and _has_16_bits(images):
        return True
    return bool(images) and all(is_depth(image) or not image.data for image in images)


def _has_16_bits(images: list[RawImage | CompressedImage]) -> bool:
    return any("mono16" in encoding_of(image) for image in images)


def _first_images(bag: Bag, topic: str) -> list[RawImage | CompressedImage]:
    try:
        first = islice(bag.messages([topic]), PROBED_FOR_DEPTH)
        return [image_of(bag, topic, data)[1] for _, _, data in first]
    except FrameError:
        return []


def _unreadable(bag: Bag) -> str:
    """The end of an error, where the topic that is sought may be there in another encoding."""
    topics = [topic for topic in bag.topics.values() if topic.count and not topic.is_readable]
    encodings = " or ".join(sorted({topic.encoding for topic in topics}))
    names = ", ".join(topic.name for topic in topics)
    return f"; only ROS messages are read, not the {encodings} on {names}" if topics else ""


def _only(bag: Bag, found: list[str], what: str, flag: str) -> str:
    if len(found) == 1:
        return found[0]
    if found:
        listed = ", ".join(sorted(found))
        raise RecordingError(f"{bag.path}: has several {what} topics ({listed}); use {flag}")
    if not any(topic.count for topic in bag.topics.values()):
        raise RecordingError(f"{bag.path}: is empty")
    raise RecordingError(f"{bag.path}: has no {what} topic{_unreadable(bag)}; see `cpod inspect`")
