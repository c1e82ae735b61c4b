"""`cpod bench`: the time and memory of each stage, from a message's bytes to the answer's."""

import resource
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cpod_ros.boxes import Pixels, Size
from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.errors import FrameError, RecordingError
from cpod_ros.files import MEGABYTE
from cpod_ros.picture import check_size
from cpod_ros.progress import progress
from cpod_ros.recordings import cdr
from cpod_ros.recordings.bags.reader import open_bag
from cpod_ros.recordings.images import CompressedImage, Image, decode
from cpod_ros.recordings.images.media import as_raw
from cpod_ros.recordings.images.video import Frames
from cpod_ros.step.messages import box_messages, row_ids
from cpod_ros.text import printable

DISTINCT_FRAMES = 16
VIDEO_PACKETS = 300
ImageMessage = tuple[bytes, bool]  # serialized, and whether it is compressed


def bag_messages(path: Path, topic: str | None) -> list[ImageMessage]:
    with open_bag(path) as bag:
        topic = bag.image_topic(topic)
        count = VIDEO_PACKETS if bag.is_video(topic) else DISTINCT_FRAMES
        try:
            first = next((each for each in islice(bag.frames(topic), count) if each.image), None)
            decode((first or next(bag.frames(topic))).read()[1])
            images = [bag.image(topic, m[2]) for m in islice(bag.messages([topic]), count)]
        except FrameError as error:
            raise RecordingError(f"{path}: {error}") from error
        return [(cdr.write_image(*each), isinstance(each[1], CompressedImage)) for each in images]


def raw_messages(images: Iterable[Pixels], size: Size) -> list[ImageMessage]:
    check_size(*size)
    resized = (as_raw(np.asarray(cv2.resize(image, size), np.uint8)) for image in images)
    return [(cdr.write_image(cdr.Header(0, "camera"), image), False) for image in resized]


def resident_mb(pid: int | str = "self") -> float:
    return (
        int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / MEGABYTE
    )


def time_stages(
    detector: Detector, margins: Margins | None, messages: list[ImageMessage], frames: int
) -> dict[str, Any]:
    """`allocated_mb` is what a stage takes from Python and numpy for one frame, at its peak."""
    letterbox, times, allocated = Letterbox(detector.input), defaultdict(list), {}
    detector.warm_up()
    images = _images(messages)
    for _ in progress(range(frames), "Timing", frames):
        start = last = time.perf_counter()
        for stage in _stages(detector, margins, letterbox, images):
            times[stage].append((now := time.perf_counter()) - last)
            last = now
        times["total"].append(last - start)
    tracemalloc.start()
    before = 0
    for stage in _stages(detector, margins, letterbox, images):
        current, peak = tracemalloc.get_traced_memory()
        allocated[stage], before = (peak - before) / MEGABYTE, current
        tracemalloc.reset_peak()
    tracemalloc.stop()
    allocated["total"] = sum(allocated.values())
    return {
        "model": printable(detector.path.name),
        "provider": detector.provider,
        "frame_size": letterbox.frame_size,
        "frames": frames,
        "stages": {
            stage: {f"p{p}_ms": float(np.percentile(values, p)) * 1e3 for p in (50, 99)}
            | {"allocated_mb": allocated[stage]}
            for stage, values in times.items()
        },
        "memory_mb": resident_mb(),
        "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def _images(messages: list[ImageMessage]) -> Iterator[tuple[cdr.Header, Image]]:
    """Round and round. A video starts afresh each time, at its first key frame."""
    while True:
        frames = Frames[None]()
        for message in messages:
            arrivals = frames.take(None, *cdr.read_image(*message))
            yield from (arrival.read() for arrival in arrivals if arrival.image)
        yield from (arrival.read() for arrival in frames.finish() if arrival.image)


def _stages(
    detector: Detector,
    margins: Margins | None,
    letterbox: Letterbox,
    images: Iterator[tuple[cdr.Header, Image]],
) -> Iterator[str]:
    """Does a frame, and names each stage as it ends."""
    header, image = next(images)
    picture = decode(image, detector.input.size)
    yield "decode"
    letterbox.fill(picture)
    yield "letterbox"
    candidates = detector.infer(letterbox)
    yield "network"
    found = detector.select(candidates, letterbox)
    yield "select"
    result = SafetyBoxes(found, np.arange(len(found)), found.xyxy, None)
    if margins:
        result = margins.apply(found)
        yield "margins"
    for _, boxes in box_messages(header, result, row_ids(result)):
        cdr.write_boxes(boxes)
    yield "serialize"
