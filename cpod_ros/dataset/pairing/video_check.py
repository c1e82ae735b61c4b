"""Are a bag's frames independent? Stamps cannot say, since an imported set gets made-up ones.

Frames of one drive share its weather and its lens however far apart they are, so a lack of
likeness proves nothing by itself. Only separate photos that show none count as independent.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import cv2
import numpy as np

from cpod_ros.core.boxes import Detections, Floats, iou
from cpod_ros.images.encodings import Image, decode
from cpod_ros.support.errors import FrameError

THUMBNAIL = (32, 18)
PROBES, PHOTO_PROBES, MIN_PHOTO_PROBES, MAX_LABEL_PAIRS = 9, 48, 8, 500
MAX_TRIAL_BOXES = 100  # of a frame
VIDEO_PERSISTENCE, VIDEO_CORRELATION = 0.25, 0.9
MAX_NEIGHBOUR_EXCESS = 3.0  # standard errors
# The correlation of two thumbnails' details. Dashcam photos from different rides stay under 0.4.
SAME_PLACE, MAX_SHARE_OF_SAME_PLACE = 0.65, 0.2


@dataclass(frozen=True)
class Footage:
    kind: Literal["video", "photos", "unknown"] = "unknown"
    ends: tuple[Floats, Floats] | None = None  # of an imported bag: its first and last thumbnail


class VideoCheck:
    def __init__(self, images: int, is_imported: bool, is_from_photos: bool) -> None:
        self._is_imported, self._is_from_photos = is_imported, is_from_photos
        self._stride = max(images // (PHOTO_PROBES if is_from_photos else PROBES), 1)
        self._seen = 0
        self._first: Image | None = None
        self._last: Image | None = None
        self._neighbours: list[tuple[Floats, Floats]] = []

    def see(self, image: Image) -> None:
        """Call for each image in turn. Some are compared with the one before."""
        if self._last is not None and self._seen % self._stride == 0:
            with suppress(FrameError):
                self._neighbours.append((_thumbnail(self._last), _thumbnail(image)))
        self._first, self._last, self._seen = self._first or image, image, self._seen + 1

    def footage(self, labels: list[Detections]) -> Footage:
        ends = None
        if self._is_imported and self._first and self._last:
            with suppress(FrameError):
                ends = _thumbnail(self._first), _thumbnail(self._last)
        likeness = [before @ after for before, after in self._neighbours]
        if (likeness and np.median(likeness) > VIDEO_CORRELATION) or _labels_stay(labels):
            return Footage("video", ends)
        if self._is_from_photos and self._neighbours_are_strangers() and self._places_differ():
            return Footage("photos")
        return Footage("unknown", ends)

    def _neighbours_are_strangers(self) -> bool:
        """Whether an image is no more like the next one than like any other."""
        count = len(self._neighbours)
        if count < MIN_PHOTO_PROBES:
            return False
        before, after = (np.array(each) for each in zip(*self._neighbours, strict=True))
        likeness = before @ after.T
        # Among strangers, the neighbour's rank is uniform from 0 to 1.
        rank = (likeness < np.diag(likeness)[:, None]).sum(axis=1) / (count - 1)
        return bool((rank.mean() - 0.5) * np.sqrt(12 * count) < MAX_NEIGHBOUR_EXCESS)

    def _places_differ(self) -> bool:
        """A video's frames have no order left once they are named by a hash, or shuffled."""
        probes = np.unique(np.concatenate(self._neighbours), axis=0)
        details = np.array([_details(each) for each in probes])
        has_twin = (details @ details.T > SAME_PLACE).sum(axis=1) > 1
        return bool(has_twin.mean() <= MAX_SHARE_OF_SAME_PLACE)


def show_one_place(thumbnail: Floats, other: Floats) -> bool:
    return bool(_details(thumbnail) @ _details(other) > SAME_PLACE)


def _details(thumbnail: Floats) -> Floats:
    """Without the broad shades of sky and road, which unrelated pictures share."""
    grey = thumbnail.reshape(THUMBNAIL[::-1])
    return _of_length_one(grey - cv2.GaussianBlur(grey, (0, 0), 1.5))


def _labels_stay(labels: list[Detections]) -> bool:
    pairs = [(a.xyxy, b.xyxy) for a, b in pairwise(labels) if len(a) and len(b)]
    stays = [
        (iou(after[:: len(after) // MAX_TRIAL_BOXES + 1, None], before).max(axis=1) > 0.5).mean()
        for before, after in pairs[:: len(pairs) // MAX_LABEL_PAIRS + 1]
    ]
    return bool(stays and np.mean(stays) > VIDEO_PERSISTENCE)


def _thumbnail(image: Image) -> Floats:
    """Of length one, so that the product of two is their correlation."""
    small = cv2.resize(decode(image, THUMBNAIL).pixels, THUMBNAIL, interpolation=cv2.INTER_AREA)
    return _of_length_one(np.asarray(small, np.float64).mean(axis=2))


def _of_length_one(grey: Floats) -> Floats:
    centred = (grey - grey.mean()).ravel()
    return np.asarray(centred / (np.linalg.norm(centred) + 1e-6))
