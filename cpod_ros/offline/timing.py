"""`cpod bench`: the time and memory of each stage, from a message's bytes to the answer's."""

import resource
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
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
from cpod_ros.recordings.images import CompressedImage, decode
from cpod_ros.recordings.images.media import as_raw
from cpod_ros.step.messages import box_messages, row_ids
from cpod_ros.text import printable

DISTINCT_FRAMES = 16
ImageMessage = tuple[bytes, bool]  # serialized, and whether it is compressed


def bag_messages(path: Path, topic: str | None) -> list[ImageMessage]:
    with open_bag(path) as bag:
        topic = bag.image_topic(topic)
        try:
            images = [
                bag.image(topic, m[2]) for m in islice(bag.messages([topic]), DISTINCT_FRAMES)
            ]
            decode(images[0][1])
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
    for message in progress(islice(cycle(messages), frames), "Timing", frames):
        start = last = time.perf_counter()
        for stage in _stages(detector, margins, letterbox, message):
            times[stage].append((now := time.perf_counter()) - last)
            last = now
        times["total"].append(last - start)
    tracemalloc.start()
    before = 0
    for stage in _stages(detector, margins, letterbox, messages[0]):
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


def _stages(
    detector: Detector, margins: Margins | None, letterbox: Letterbox, message: ImageMessage
) -> Iterator[str]:
    """Does a frame, and names each stage as it ends."""
    header, image = cdr.read_image(*message)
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
