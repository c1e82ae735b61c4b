"""Tell video from independent stills by content: stamps say nothing once a set is imported."""

from contextlib import suppress
from itertools import pairwise

import cv2
import numpy as np

from cpod_ros.boxes import Detections, Floats, iou
from cpod_ros.errors import FrameError
from cpod_ros.recordings.images import Image, decode

THUMBNAIL = (32, 18)
PROBES, MAX_LABEL_PAIRS = 9, 500
VIDEO_PERSISTENCE, VIDEO_CORRELATION = 0.25, 0.9


class VideoCheck:
    def __init__(self) -> None:
        self._last_two: list[Image] = []
        self._correlations: list[float] = []

    def see(self, image: Image) -> None:
        self._last_two = [*self._last_two[-1:], image]

    def probe(self) -> None:
        """Compare the last frame seen with the one before it, which need have no labels."""
        if len(self._last_two) == 2 and len(self._correlations) < PROBES:
            with suppress(FrameError):
                before, after = map(_thumbnail, self._last_two)
                self._correlations.append(float(before @ after))

    def is_video(self, labels: list[Detections]) -> bool:
        if self._correlations and np.median(self._correlations) > VIDEO_CORRELATION:
            return True
        pairs = [(a.xyxy, b.xyxy) for a, b in pairwise(labels) if len(a) and len(b)]
        stays = [
            (iou(after[:, None], before).max(axis=1) > 0.5).mean()
            for before, after in pairs[:: len(pairs) // MAX_LABEL_PAIRS + 1]
        ]
        return bool(stays and np.mean(stays) > VIDEO_PERSISTENCE)


def _thumbnail(image: Image) -> Floats:
    small = cv2.resize(decode(image, THUMBNAIL).pixels, THUMBNAIL, interpolation=cv2.INTER_AREA)
    grey = np.asarray(small, np.float64).mean(axis=2).ravel()
    return np.asarray((grey - grey.mean()) / (np.linalg.norm(grey - grey.mean()) + 1e-6))
