"""A promise about encounters ends once an object has been in view for longer than it names."""

from cpod_ros.core.boxes import Motion
from cpod_ros.monitors.promise_state import Reason
from cpod_ros.tracking.tracker import KEEP_S


class EncounterClock:
    def __init__(self, longest_ms: float) -> None:
        self.longest_ms = longest_ms
        self._spans: dict[int, tuple[int, int]] = {}  # by track: its first and its latest stamp

    def reasons(self, stamp: int, motion: Motion) -> list[Reason]:
        """Call with each frame's published boxes."""
        spans = {n: span for n, span in self._spans.items() if 0 <= stamp - span[1] <= KEEP_S * 1e9}
        tracks = [number for number in motion.track.tolist() if number]
        for number in tracks:
            spans[number] = spans.get(number, (stamp,))[0], stamp
        self._spans = spans
        if all(stamp - spans[number][0] <= self.longest_ms * 1e6 for number in tracks):
            return []
        text = f"an object has been in view for over the promised {self.longest_ms / 1e3:g} s"
        return [Reason("long_encounter", text)]
