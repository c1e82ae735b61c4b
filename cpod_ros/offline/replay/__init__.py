"""`cpod replay`: every frame of a bag through the node's path, in order and without ROS."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.drawing import draw_result
from cpod_ros.errors import FrameError, RecordingError
from cpod_ros.offline.pairing.sizes import Sizes, camera_beside_boxes
from cpod_ros.progress import progress
from cpod_ros.recordings.bags import types
from cpod_ros.recordings.bags.reader import Bag, open_bag
from cpod_ros.recordings.bags.writer import BagWriter, message, write_bag
from cpod_ros.recordings.cdr import BoxMessage, Header, read_boxes, write_boxes
from cpod_ros.recordings.images import Image, decode
from cpod_ros.recordings.images.video_writer import write_video
from cpod_ros.step.from_boxes import grow_received
from cpod_ros.step.from_images import Pipeline
from cpod_ros.step.messages import box_messages, row_ids

NODE = "/safety_node"
DEFAULT_RATE = 10.0


@dataclass
class Replayed:
    """Counts, and each frame's safety boxes if they were asked for."""

    frames: int = 0
    boxes: int = 0
    failed: int = 0
    first_failure: str = ""
    messages: list[BoxMessage] = field(default_factory=list)


def replay(
    path: Path,
    source: Pipeline | Margins,
    topic: str | None = None,
    output: Path | None = None,
    video: Path | None = None,
    keep_messages: bool = False,
    camera: str | None = None,
) -> Replayed:
    """A Pipeline takes the images on `topic`; Margins alone take the recorded boxes on it.

    `camera` names the images that those boxes belong to, if the bag has several cameras.
    """
    done = Replayed()
    margins = source.margins if isinstance(source, Pipeline) else source
    with open_bag(path) as bag, ExitStack() as outputs:
        is_model = isinstance(source, Pipeline)
        topic = bag.image_topic(topic) if is_model else bag.named(str(topic), [types.BOXES])
        writer = outputs.enter_context(write_bag(output)) if output else None
        film = outputs.enter_context(write_video(video, _rate(bag, topic))) if video else None
        for time, header, image, result in _results(bag, topic, camera, source, done):
            messages = dict(box_messages(header, result, row_ids(result)))
            if writer and not done.frames:
                _write_info(writer, Header(time, header.frame_id), margins)
            for name, boxes in messages.items() if writer else ():
                writer.boxes(f"{NODE}/{name}", boxes, time)  # type: ignore[union-attr]
            if film and image:
                film.add(draw_result(decode(image).bgr(), result, margins.promise))
            if keep_messages:
                # As a subscriber reads them: a centre and a size round differently from corners.
                done.messages.append(read_boxes(write_boxes(messages["safety_boxes"])))
            done.frames, done.boxes = done.frames + 1, done.boxes + len(result)
        if not done.frames:
            raise RecordingError(f"{path}: no frame on {topic} is usable: {done.first_failure}")
    return done


def _results(
    bag: Bag, topic: str, camera: str | None, source: Pipeline | Margins, done: Replayed
) -> Iterator[tuple[int, Header, Image | None, SafetyBoxes]]:
    if isinstance(source, Margins):
        sizes = Sizes(bag, camera_beside_boxes(bag, camera))
    for _, time, data in progress(bag.messages([topic]), "Replaying", bag.topics[topic].count):
        try:
            if isinstance(source, Pipeline):
                header, image = bag.image(topic, data)
                yield time, header, image, source(image)
            else:
                recorded = bag.boxes(topic, data)
                yield (
                    time,
                    recorded.header,
                    None,
                    grow_received(source, recorded.boxes, sizes.at(recorded.header.stamp)),
                )
        except FrameError as error:
            done.failed, done.first_failure = done.failed + 1, done.first_failure or str(error)


def _rate(bag: Bag, topic: str) -> float:
    times = [time for (_, time, _), _ in zip(bag.messages([topic]), range(20), strict=False)]
    span = (times[-1] - times[0]) / 1e9
    return min(max((len(times) - 1) / span, 1), 120) if span > 0 else DEFAULT_RATE


def _write_info(writer: BagWriter, header: Header, margins: Margins) -> None:
    writer.stamped(
        f"{NODE}/vision_info", types.VISION_INFO, header, margins.promise, margins.origin, 1
    )
    classes = [message("vision_msgs/msg/VisionClass", *pair) for pair in enumerate(margins.classes)]
    writer.stamped(
        f"{NODE}/label_info", types.LABEL_INFO, header, classes, margins.lowest_threshold
    )
