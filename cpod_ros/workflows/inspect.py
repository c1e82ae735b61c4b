"""`cpod inspect`: what a bag holds that can be used."""

from collections import Counter
from itertools import islice
from pathlib import Path

from cpod_ros.bags import types
from cpod_ros.bags.bag import IMAGE_TYPES, Bag, open_bag
from cpod_ros.bags.decoding import boxes_of, frames_of, is_video
from cpod_ros.core.classes import canonical
from cpod_ros.images.encodings import decode, encoding_of
from cpod_ros.messages import message_types
from cpod_ros.support.errors import FrameError
from cpod_ros.workflows.inspect_sensors import describe_sensors

PROBED_FRAMES, PROBED_PACKETS = 20, 300


def describe_topics(path: Path) -> list[tuple[str, str, int, str]]:
    """Each topic's name, type, number of messages and use."""
    with open_bag(path) as bag:
        uses = {topic: _describe_images(bag, topic) for topic in bag.topics_of(IMAGE_TYPES)}
        uses |= {
            topic: _describe_boxes(bag, topic) for topic in bag.topics_of(message_types.DETECTIONS)
        }
        uses |= dict.fromkeys(bag.topics_of([types.CAMERA_INFO]), "lens, for distances")
        uses |= describe_sensors(bag)
        for topic in bag.topics.values():
            if not topic.is_readable:
                uses[topic.name] = f"unusable: its messages are {topic.encoding}, not ROS's"
        return [(t.name, t.type, t.count, uses.get(t.name, "-")) for t in bag.topics.values()]


def _describe_images(bag: Bag, topic: str) -> str:
    stamps, kinds, failure = [], set(), ""
    # A recording may begin between two key frames.
    for arrival in islice(
        frames_of(bag, topic), PROBED_PACKETS if is_video(bag, topic) else PROBED_FRAMES
    ):
        try:
            header, image = arrival.read()
            width, height = decode(image).size
        except FrameError as error:
            failure = failure or str(error)
            continue
        kinds.add(f"{width}x{height} {encoding_of(image)}")
        stamps.append(header.stamp)
        if len(stamps) == PROBED_FRAMES:
            break
    if not stamps:
        return f"unusable: {failure}"
    text = f"camera: {', '.join(sorted(kinds))}"
    repeats = len(stamps) - len(set(stamps))
    if not any(stamps) or 0 < repeats == len(stamps) - 1:
        text += "; stamps are zero or repeated, so labels cannot be paired"
    elif len(stamps) > 1:
        text += f" at {(len(set(stamps)) - 1) * 1e9 / (max(stamps) - min(stamps)):.3g} Hz"
        text += f"; {repeats} of its first {len(stamps)} stamps are repeats" if repeats else ""
    return text + f"; some frames fail: {failure}" * bool(failure)


def _describe_boxes(bag: Bag, topic: str) -> str:
    counts, failures = Counter[str](), []
    for _, data in bag.read(topic):
        try:
            counts.update(map(canonical, boxes_of(bag, topic, data).boxes.classes))
        except FrameError as error:
            failures.append(str(error))
    listed = ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "none"
    return f"boxes: {listed}" + (
        f"; {len(failures)} messages fail: {failures[0]}" if failures else ""
    )
