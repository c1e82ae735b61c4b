"""Which of a bag's topics holds the camera, the labels or what the user named."""

import re
from collections.abc import Collection
from itertools import islice

from cpod_ros.bags import types
from cpod_ros.bags.bag import IMAGE_TYPES, TRUTH_TOPIC, Bag
from cpod_ros.bags.decoding import image_of
from cpod_ros.images.encodings import (
    encoding_of,
    is_depth,
)
from cpod_ros.support.errors import FrameError, RecordingError

PROBED_FOR_DEPTH = 3
TRANSPORT = re.compile(r"/(compressed|ffmpeg|foxglove)$")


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
    found = [t for t in bag.topics_of(IMAGE_TYPES) if not t.endswith("/debug_image")]
    if len(found) > 1:
        # A depth topic is no choice, and one camera's raw and compressed topics are one.
        found = [t for t in found if not _is_no_camera(bag, t)] or found
        found = [t for t in found if TRANSPORT.sub("", t) not in set(found) - {t}]
    return _only(bag, found, "image", "--image-topic")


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


def _is_no_camera(bag: Bag, topic: str) -> bool:
    """Its first messages are depth images, or the empty ones of a transport that failed."""
    try:
        first = islice(bag.messages([topic]), PROBED_FOR_DEPTH)
        images = [image_of(bag, topic, data)[1] for _, _, data in first]
    except FrameError:
        return False
    # Only in mono16 can a message be either, so only there does the name count.
    is_named_depth = "depth" in topic.lower()
    return all(
        is_depth(image) or not image.data or (is_named_depth and "mono16" in encoding_of(image))
        for image in images
    )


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
