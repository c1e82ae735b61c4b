"""Running coverage, for when labels arrive with the frames, as in simulation or replay."""

from typing import TypeVar

import numpy as np

from cpod_ros.boxes import Detections, Ints, areas, contains, heights, match
from cpod_ros.conformal.cover import is_covered
from cpod_ros.conformal.margins import Margins, SafetyBoxes

T = TypeVar("T")
MAX_WAITING = 300


class LiveCoverage:
    """Pooled over objects since the margins came into force. Either side may come first."""

    def __init__(self, margins: Margins) -> None:
        self._margins = margins
        self._results: dict[int, SafetyBoxes] = {}
        self._truths: dict[int, Detections] = {}
        self.labelled = self.matched = self.inside = self.covered = 0

    def on_result(self, stamp: int, result: SafetyBoxes) -> None:
        _remember(self._results, stamp, result)

    def on_truth(self, stamp: int, truths: Detections) -> None:
        _remember(self._truths, stamp, truths)

    def take_pairs(self) -> list[tuple[SafetyBoxes, Detections]]:
        both = self._results.keys() & self._truths.keys()
        return [(self._results.pop(stamp), self._truths.pop(stamp)) for stamp in both]

    def score(self, result: SafetyBoxes, labels: Detections) -> None:
        method, found = self._margins.contents.method, result.detections
        group, label_group = self._groups(found), self._groups(labels)
        counted = (
            (label_group >= 0)
            & (areas(labels.xyxy) > 0)
            & (heights(labels.xyxy) >= method.min_height)
        )
        truth_of = match(found.xyxy, found.score, group, labels.xyxy, label_group, method.match_iou)
        rows = np.flatnonzero(np.append(counted, False)[truth_of])
        self.labelled += int(counted.sum())
        self.matched += len(rows)
        self.inside += int(contains(result.xyxy[rows], labels.xyxy[truth_of[rows]]).sum())
        self.covered += int(
            is_covered(labels.xyxy[counted], label_group[counted], result.xyxy, group).sum()
        )

    def figures(self) -> dict[str, str]:
        if not self.labelled:
            return {}
        return {
            "coverage": f"{self.inside / self.matched:.3f}" if self.matched else "unknown",
            "matched_objects": str(self.matched),
            "recall": f"{self.matched / self.labelled:.3f}",
            "objects_covered": f"{self.covered / self.labelled:.3f}",
        }

    def _groups(self, boxes: Detections) -> Ints:
        return np.array([self._margins.group_of(name) for name in boxes.classes], np.int64)


def _remember(waiting: dict[int, T], stamp: int, item: T) -> None:
    waiting[stamp] = item
    if len(waiting) > MAX_WAITING:
        del waiting[next(iter(waiting))]
