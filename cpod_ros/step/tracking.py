"""Stable ids from the `trackers` library. No promise covers its smoothed boxes."""

from itertools import count
from typing import Any

import numpy as np

from cpod_ros.boxes import Detections
from cpod_ros.errors import CpodError

MAX_GAP_NS = 2 * 10**9


class Tracking:
    """An object gets its id once it has been seen twice; until then the id is empty."""

    def __init__(self) -> None:
        try:
            import supervision
            import trackers
        except ImportError as error:
            raise CpodError(
                f"track needs: pip install supervision && pip install --no-deps trackers ({error})"
            ) from error
        self._detections, self._new_tracker = supervision.Detections, trackers.SORTTracker
        self._trackers: dict[str, tuple[int, Any]] = {}  # by class, with a number for its ids
        self._numbers = count(1)
        self._stamp = 0

    def ids(self, stamp: int, detections: Detections) -> list[str]:
        if not 0 <= stamp - self._stamp <= MAX_GAP_NS:  # another scene: a loop, or a restart
            self._trackers.clear()
        self._stamp, classes = stamp, np.array(detections.classes, str)
        for name in dict.fromkeys(detections.classes):
            if name not in self._trackers:
                tracker = self._new_tracker(
                    track_activation_threshold=0, minimum_consecutive_frames=2
                )
                self._trackers[name] = next(self._numbers), tracker
        ids = [""] * len(detections)
        for name, (number, tracker) in self._trackers.items():
            rows = np.flatnonzero(classes == name)
            boxes = self._detections(
                detections.xyxy[rows], confidence=detections.score[rows], data={"row": rows}
            )
            tracked = tracker.update(boxes)
            for row, track in zip(tracked.data.get("row", ()), tracked.tracker_id, strict=True):
                ids[row] = f"{number}-{track}" if track >= 0 else ""
        return ids
