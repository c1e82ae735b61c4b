"""How much a label file holds. Counting its words takes a second where parsing takes a minute."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cpod_ros.messages.cdr import MAX_BOXES
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.files import MEGABYTE

MAX_OBJECTS = 3_000_000
OBJECTS_A_FRAME = 3  # a frame takes the memory of so many
CHUNK = 4 * MEGABYTE


class Census(NamedTuple):
    frames: int = 0
    objects: int = 0
    in_one_frame: int = 0  # the most boxes

    def check(self, path: Path) -> None:
        if self.in_one_frame > MAX_BOXES:
            raise RecordingError(
                f"{path}: a frame has {self.in_one_frame:,} boxes; the limit is {MAX_BOXES:,}"
            )
        if self.objects + OBJECTS_A_FRAME * self.frames > MAX_OBJECTS:
            raise RecordingError(
                f"{path}: has at least {self.objects:,} objects in {self.frames:,} frames; the "
                f"limit is {MAX_OBJECTS:,} objects, and a frame counts as {OBJECTS_A_FRAME}; "
                "split it"
            )


def count_words(path: Path, words: Sequence[bytes]) -> int:
    return sum(chunk.count(word) for chunk in _chunks(path) for word in words)


def count_values(path: Path, field: re.Pattern[bytes]) -> Counter[bytes]:
    """How often the pattern's group has each value. It stops once there are too many."""
    counts, total = Counter[bytes](), 0
    for chunk in _chunks(path):
        counts.update(found := field.findall(chunk))
        if (total := total + len(found)) > MAX_OBJECTS:
            break
    return counts


def census_of_frames(path: Path, frame: bytes, objects: Sequence[bytes]) -> Census:
    """Of a file that lists frame after frame, with a word for each and for each of its objects."""
    frames = total = most = in_open_frame = 0
    for chunk in _chunks(path):
        parts = chunk.split(frame)
        frames += len(parts) - 1
        total += sum(map(chunk.count, objects))
        most = max(most, in_open_frame + sum(map(parts[0].count, objects)))
        most = max(most, *(sum(map(p.count, objects)) for p in parts if len(p) > MAX_BOXES), 0)
        in_last = sum(map(parts[-1].count, objects))
        in_open_frame = in_last if parts[1:] else in_open_frame + in_last
        if total + OBJECTS_A_FRAME * frames > MAX_OBJECTS:
            break
    return Census(frames, total, most)


def _chunks(path: Path) -> Iterator[bytes]:
    """In lower case. A word that two chunks share is lost, so a count is never too high."""
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            yield chunk.lower()
