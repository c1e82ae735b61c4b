"""Sums over independent parts of the data, named so that another evaluation can be paired."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cpod_ros.core.boxes import Floats, Ints
from cpod_ros.dataset.collect import Collection
from cpod_ros.dataset.dataset import Dataset
from cpod_ros.dataset.pairing.recording import LabelledFrame
from cpod_ros.dataset.provenance import labels_sha256

MIN_RECORDINGS = 5  # with fewer, long stretches of each stand in for recordings
MIN_STRETCHES, MAX_STRETCHES, STRETCH_SECONDS = 4, 8, 10
GROUPS_OF_STILLS = 100


@dataclass(frozen=True)
class Parts:
    names: list[str]
    of_frame: Ints

    def tallies(self, *columns: tuple[Ints, Floats | None]) -> dict[str, list[float]]:
        """For each sum of a tally: the frames of what is summed, and the values or None for 1."""
        sums = [np.bincount(self.of_frame[f], values, len(self.names)) for f, values in columns]
        rows = zip(self.names, np.transpose(sums).round(6).tolist(), strict=True)
        return {name: row for name, row in rows if any(row)}


def parts_of(data: Dataset, collection: Collection) -> Parts:
    """They depend on the labels alone, so bags with other names or other boxes still pair."""
    drives: dict[Path, list[tuple[int, LabelledFrame]]] = defaultdict(list)
    for recording in collection.recordings:
        place = collection.places[recording.path]
        drives[place.drive] += [(frame.stamp + place.shift, frame) for frame in recording.frames]
    name_of = {}
    for stamped in drives.values():
        stamped.sort(key=lambda each: each[0])
        labels = labels_sha256(frame for _, frame in stamped)[:12]
        count = _parts_a_drive(data, len(drives), (stamped[-1][0] - stamped[0][0]) / 1e9)
        for index, (_, frame) in enumerate(stamped):
            name_of[id(frame)] = f"{labels}/{index * count // len(stamped) + 1}of{count}"
    names, of_frame = np.unique([name_of[id(frame)] for frame in data.frames], return_inverse=True)
    return Parts(names.tolist(), of_frame)


def _parts_a_drive(data: Dataset, drives: int, seconds: float) -> int:
    if not data.evidence.frames.is_video:
        return math.ceil(GROUPS_OF_STILLS / drives)
    if drives >= MIN_RECORDINGS:
        return 1
    return min(
        max(round(seconds / STRETCH_SECONDS), math.ceil(MIN_STRETCHES / drives)), MAX_STRETCHES
    )
