"""How much the demo's network finds on drives that it was not trained on."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cpod_ros import Detector
from cpod_ros.core.boxes import iou
from cpod_ros.demo.journey import Journey
from cpod_ros.images import media
from cpod_ros.images.encodings import decode

FIRST_SEED, FRAMES = 500_000, 4
TALL_PX, NEAR_M = 40, 6.0


@dataclass
class Tally:
    found: list[bool]  # for each object over 40 px tall that is at least half visible
    depth: list[float]
    is_real: list[bool]  # for each box, of any size

    @property
    def recall(self) -> float:
        return float(np.mean(self.found))

    @property
    def near(self) -> list[bool]:
        return [
            found for found, depth in zip(self.found, self.depth, strict=True) if depth < NEAR_M
        ]

    @property
    def precision(self) -> float:
        return float(np.mean(self.is_real))


def tally(detector: Detector, seeds: Iterable[int]) -> Tally:
    """Boxes take objects of their class one to one, by falling score, at an IoU of 0.5."""
    counts = Tally([], [], [])
    for shot in (shot for seed in seeds for shot in Journey(seed).clip(FRAMES)):
        found = detector(decode(media.compress(shot.image)).pixels)
        untaken = list(range(len(shot.seen)))
        for row in np.argsort(-found.score):
            overlaps = {
                index: float(iou(found.xyxy[row], shot.seen[index].xyxy))
                for index in untaken
                if shot.seen[index].thing.kind == found.classes[row]
            }
            counts.is_real.append(max(overlaps.values(), default=0) >= 0.5)
            if counts.is_real[-1]:
                untaken.remove(max(overlaps, key=overlaps.__getitem__))
        for index, seen in enumerate(shot.seen):
            if seen.xyxy[3] - seen.xyxy[1] > TALL_PX and seen.visible_share >= 0.5:
                counts.found.append(index not in untaken)
                counts.depth.append(seen.nearest_depth_in_view)
    return counts
