"""Running coverage, for when labels arrive with the frames, as in simulation or replay."""

import threading
import time
from typing import TypeVar

import numpy as np

from cpod_ros.conformal.cover import is_covered
from cpod_ros.conformal.safety_boxes import SafetyBoxes
from cpod_ros.core.boxes import Detections, areas, contains, heights, match
from cpod_ros.margins.margins import Margins

T = TypeVar("T")
MAX_WAITING = 300
# The figures only inform, so they may not take the node's time: the cost grows with boxes cubed.
MAX_BOXES, MAX_SCORING_S = 200, 0.02


class LiveCoverage:
    """Pooled over objects since the margins came into force. Either side may come first."""

    def __init__(self, margins: Margins) -> None:
        self._margins = margins
        self._results: dict[int, SafetyBoxes] = {}
        self._truths: dict[int, Detections] = {}
        self._lock = threading.Lock()
        self.labelled = self.matched = self.inside = self.covered = self.too_crowded = 0

    def on_result(self, stamp: int, result: SafetyBoxes) -> None:
        with self._lock:
            _remember(self._results, stamp, result)

    def on_truth(self, stamp: int, truths: Detections) -> None:
        with self._lock:
            _remember(self._truths, stamp, truths)

    def score_waiting(self) -> None:
        """As many frames as have both sides, and as there is time for."""
        end = time.monotonic() + MAX_SCORING_S
        while time.monotonic() < end:
            with self._lock:
                stamp = next((stamp for stamp in self._truths if stamp in self._results), None)
                if stamp is None:
                    return
                result, truths = self._results.pop(stamp), self._truths.pop(stamp)
            if max(len(result), len(truths)) > MAX_BOXES:
                self.too_crowded += 1
            else:
                self.score(result, truths)

    def score(self, result: SafetyBoxes, labels: Detections) -> None:
        method, found = self._margins.contents.method, result.detections
        group, label_group = self._margins.groups_of(found), self._margins.groups_of_labels(labels)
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
        crowded = {"frames_too_crowded_to_score": str(self.too_crowded)} if self.too_crowded else {}
        if not self.labelled:
            return crowded
        return crowded | {
            "coverage": f"{self.inside / self.matched:.3f}" if self.matched else "unknown",
            "matched_objects": str(self.matched),
            "recall": f"{self.matched / self.labelled:.3f}",
            "objects_covered": f"{self.covered / self.labelled:.3f}",
        }


def _remember(waiting: dict[int, T], stamp: int, item: T) -> None:
    waiting[stamp] = item
    if len(waiting) > MAX_WAITING:
        del waiting[next(iter(waiting))]
