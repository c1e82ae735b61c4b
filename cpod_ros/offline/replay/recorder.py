"""Keep replayed frames: as a bag of the node's topics, as a video, or for a comparison."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from cpod_ros.conformal.margins import Margins
from cpod_ros.drawing import draw_result
from cpod_ros.offline.replay import ReplayedFrame
from cpod_ros.recordings.bags import types
from cpod_ros.recordings.bags.writer import BagWriter, message, write_bag
from cpod_ros.recordings.cdr import BoxMessage, Header, read_boxes, write_boxes
from cpod_ros.recordings.images import decode
from cpod_ros.recordings.images.video_writer import write_video
from cpod_ros.step.messages import box_messages, row_ids

NODE = "/safety_node"
DEFAULT_RATE, FRAMES_FOR_RATE = 10.0, 20


@dataclass
class Recorded:
    """Counts, and each frame's safety boxes if they were asked for."""

    frames: int = 0
    boxes: int = 0
    failed: int = 0
    first_failure: str = ""
    messages: list[BoxMessage] = field(default_factory=list)


def record(
    frames: Iterable[ReplayedFrame],
    margins: Margins,
    output: Path | None = None,
    video: Path | None = None,
    keep_messages: bool = False,
) -> Recorded:
    done, rest = Recorded(), iter(frames)
    first = list(islice(rest, FRAMES_FOR_RATE if video else 1))
    with ExitStack() as outputs:
        writer = outputs.enter_context(write_bag(output)) if output else None
        film = outputs.enter_context(write_video(video, _rate(first))) if video else None
        for frame in chain(first, rest):
            if not frame.answer:
                done.failed += 1
                done.first_failure = done.first_failure or frame.failure
                continue
            header, boxes = frame.answer.header, frame.answer.boxes
            messages = dict(box_messages(header, boxes, row_ids(boxes)))
            if writer:
                if not done.frames:
                    _write_info(writer, Header(frame.time, header.frame_id), margins)
                for name, each in messages.items():
                    writer.boxes(f"{NODE}/{name}", each, frame.time)
            if film and frame.image:
                film.add(draw_result(decode(frame.image).bgr(), boxes, margins.promise))
            if keep_messages:
                # As a subscriber reads them: a centre and a size round differently from corners.
                done.messages.append(read_boxes(write_boxes(messages["safety_boxes"])))
            done.frames, done.boxes = done.frames + 1, done.boxes + len(boxes)
    return done


def _rate(frames: list[ReplayedFrame]) -> float:
    span = (frames[-1].time - frames[0].time) / 1e9
    return min(max((len(frames) - 1) / span, 1), 120) if span > 0 else DEFAULT_RATE


def _write_info(writer: BagWriter, header: Header, margins: Margins) -> None:
    info = margins.promise, margins.origin, 1
    writer.stamped(f"{NODE}/vision_info", types.VISION_INFO, header, *info)
    classes = [message("vision_msgs/msg/VisionClass", *pair) for pair in enumerate(margins.classes)]
    threshold = margins.lowest_threshold
    writer.stamped(f"{NODE}/label_info", types.LABEL_INFO, header, classes, threshold)
