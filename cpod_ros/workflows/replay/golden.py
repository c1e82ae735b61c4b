"""Compare replayed safety boxes with those of a golden bag."""

from collections import defaultdict, deque
from pathlib import Path

import numpy as np

from cpod_ros.bags import types
from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import boxes_of
from cpod_ros.core.boxes import Detections, iou
from cpod_ros.messages.cdr import BoxMessage
from cpod_ros.support.errors import FrameError, RecordingError
from cpod_ros.support.junit import Check
from cpod_ros.support.text import printable

SCORE_TOLERANCE = 0.01


def read_golden(path: Path) -> list[BoxMessage]:
    with open_bag(path) as bag:
        topics = [topic for topic in bag.topics_of([types.BOXES]) if topic.endswith("safety_boxes")]
        if len(topics) != 1:
            raise RecordingError(f"{path}: needs one safety_boxes topic and has {len(topics)}")
        try:
            return [boxes_of(bag, topics[0], data) for _, _, data in bag.messages(topics)]
        except FrameError as error:
            raise RecordingError(f"{path}: {error}") from error


def compare(found: list[BoxMessage], golden: list[BoxMessage], tolerance: float) -> list[Check]:
    """One for each frame of either side. The order of a frame's boxes does not matter."""
    waiting: dict[int, deque[BoxMessage]] = defaultdict(deque)
    for expected in golden:
        waiting[expected.header.stamp].append(expected)
    results = []
    for got in found:
        differences = ["has a result, but none is expected"]
        if waiting[got.header.stamp]:
            differences = _differences(
                got.boxes, waiting[got.header.stamp].popleft().boxes, tolerance
            )
        results.append((got.header.stamp, differences))
    results += [(stamp, ["has no result"]) for stamp, rest in waiting.items() for _ in rest]
    return [Check(f"frame {s // 10**9}.{s % 10**9:09d}", d) for s, d in sorted(results)]


def _differences(got: Detections, expected: Detections, tolerance: float) -> list[str]:
    from scipy.optimize import linear_sum_assignment  # slow to import

    same_class = np.array(got.classes, str)[:, None] == np.array(expected.classes, str)
    distance = np.abs(got.xyxy[:, None] - expected.xyxy).max(axis=2)
    related = same_class & ((iou(got.xyxy[:, None], expected.xyxy) > 0.3) | (distance <= tolerance))
    rows, columns = linear_sum_assignment(np.where(related, distance, 1e12))
    pairs = [(r, c) for r, c in zip(rows, columns, strict=True) if related[r, c]]
    lines = [
        f"{_describe(got, r)} differs by {distance[r, c]:.2f} px from {_describe(expected, c)}"
        for r, c in pairs
        if distance[r, c] > tolerance or abs(got.score[r] - expected.score[c]) > SCORE_TOLERANCE
    ]
    for word, boxes, side in (("unexpected", got, 0), ("missing", expected, 1)):
        alone = set(range(len(boxes))) - {pair[side] for pair in pairs}
        lines += [f"{word} {_describe(boxes, row)}" for row in sorted(alone)]
    return lines


def _describe(boxes: Detections, row: int) -> str:
    corners = ", ".join(f"{value:.1f}" for value in boxes.xyxy[row])
    return f"{printable(boxes.classes[row])} ({corners}; score {boxes.score[row]:.2f})"
