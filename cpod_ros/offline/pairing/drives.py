"""Which bags are pieces of one drive. A recorder that splits its output adds no independence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from cpod_ros.files import natural_order
from cpod_ros.offline.pairing.recording import Recording

MAX_GAP_NS, MAX_GAP_FRAMES = 5 * 10**9, 3
SAME_SCENE_CORRELATION = 0.97


@dataclass(frozen=True)
class Place:
    """Where a bag lies in its drive."""

    drive: Path  # the drive's first bag
    shift: int = 0  # to add to its stamps, for clips that were each imported to the same start


@dataclass(frozen=True)
class _Span:
    first: int
    last: int
    period: int
    # A recorded detector may be silent while the recorder goes on, just where a bag is cut.
    whole_bag: "_Span | None" = None

    @classmethod
    def of(cls, recording: Recording) -> "_Span":
        stamps, answered = recording.stamps, recording.answered_stamps
        period = int(np.median(np.diff(stamps))) if stamps[1:] else 0
        before, after = recording.runs_on
        whole_bag = cls(answered[0] - before, answered[-1] + after, period) if answered else None
        return cls(stamps[0], stamps[-1], period, whole_bag)

    def follows(self, earlier: "_Span") -> bool:
        """Bags that start together, as imported and simulated ones do, are separate drives."""
        if self.whole_bag and earlier.whole_bag and self.whole_bag.follows(earlier.whole_bag):
            return True
        gap, length = self.first - earlier.last, earlier.last - earlier.first
        longest = max(MAX_GAP_NS, MAX_GAP_FRAMES * max(self.period, earlier.period))
        return -min(MAX_GAP_NS, length // 2) <= gap <= longest and self.first > earlier.first


def count_drives(spans: Iterable[tuple[int, int]]) -> int:
    """From each bag's first and last time alone."""
    bags = [_Span(first, last, 0) for first, last in sorted(spans)]
    return sum(not any(map(bag.follows, reversed(bags[:index]))) for index, bag in enumerate(bags))


def places_of(recordings: Sequence[Recording]) -> dict[Path, Place]:
    """For each bag that has any frame."""
    by_path = {recording.path: recording for recording in recordings}
    spans = {path: _Span.of(r) for path, r in by_path.items() if r.frames or r.others}
    places: dict[Path, Place] = {}
    for path in sorted(spans, key=lambda path: spans[path].first):
        before = (other for other in reversed(places) if spans[path].follows(spans[other]))
        places[path] = next((places[other] for other in before), Place(path))
    for earlier, path in pairwise(natural_order(spans)):
        ends, next_ends = by_path[earlier].looks.ends, by_path[path].looks.ends
        if ends and next_ends and ends[1] @ next_ends[0] > SAME_SCENE_CORRELATION:
            start = places[earlier].shift + spans[earlier].last + spans[earlier].period
            places[path] = Place(places[earlier].drive, start - spans[path].first)
    return places
