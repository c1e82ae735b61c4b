"""Objects that were drawn in some frames of a video, and that the tool moves between those."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

from cpod_ros.labels.annotation import Label
from cpod_ros.labels.census import Census
from cpod_ros.labels.parsing.shapes import Box, around_rotated
from cpod_ros.support.errors import RecordingError


class Keyframe(NamedTuple):
    frame: int  # counted from 0
    box: Box
    is_shown: bool = True
    goes_on: bool = True  # towards the next keyframe; without one, it stays until the end
    degrees: float = 0.0  # about the box's centre


@dataclass(frozen=True)
class Track:
    name: str
    id: str
    keyframes: Sequence[Keyframe]  # by frame

    @classmethod
    def of(cls, name: str, id: str, keyframes: Iterable[Keyframe], place: str) -> "Track":
        ordered = sorted(set(keyframes), key=lambda each: (each.frame, each.is_shown))
        for first, second in pairwise(ordered):
            if first.frame == second.frame and first.is_shown:
                raise RecordingError(f"{place}: has two shapes in one frame")
        return cls(name, id, ordered)

    def stretches(self, frames: range) -> Iterator[tuple[range, Keyframe, Keyframe | None]]:
        """The frames that show it, from each keyframe until the next."""
        for start, end in zip_longest(self.keyframes, self.keyframes[1:]):
            if start.is_shown:
                until = end.frame if end else frames.stop
                stop = until if start.goes_on else start.frame + 1
                yield range(start.frame, min(stop, frames.stop), frames.step), start, end


def labels_by_frame(tracks: Sequence[Track], frames: range, path: Path) -> dict[int, list[Label]]:
    # Two keyframes can stand for millions of boxes.
    count = sum(len(shown) for track in tracks for shown, _, _ in track.stretches(frames))
    Census(len(frames), count).check(path)
    labels = defaultdict(list)
    for track in tracks:
        for shown, start, end in track.stretches(frames):
            for frame in shown:
                labels[frame].append(Label(track.name, _box_in(frame, start, end), track.id))
    return dict(labels)


def _box_in(frame: int, start: Keyframe, end: Keyframe | None) -> Box:
    if end is None or frame == start.frame:
        return around_rotated(start.box, start.degrees)
    share = (frame - start.frame) / (end.frame - start.frame)
    x1, y1, x2, y2 = (a + share * (b - a) for a, b in zip(start.box, end.box, strict=True))
    shorter_turn = (end.degrees - start.degrees + 180) % 360 - 180
    return around_rotated((x1, y1, x2, y2), start.degrees + share * shorter_turn)
