"""One pass over a bag, which finds the sweeps that are nearest to each labelled frame."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low

from cpod_ros.bags.bag import Bag
from cpod_ros.bags.decoding import read_header
from cpod_ros.bags.sensors import PoseTopics
from cpod_ros.core.transforms import SECOND, Transforms
from cpod_ros.dataset.pairing.recording import LabelledFrame
from cpod_ros.messages.cdr import Header
from cpod_ros.support.errors import FrameError

MAX_GAP_NS = 110 * 10**6  # between a sweep's stamp and its frame's: a lidar may turn at 5 Hz
BEFORE_NS, AFTER_NS = 3 * SECOND, SECOND  # around a frame's time, in which its sweep is recorded
SKIPPED_NS = 30 * SECOND  # a longer stretch without labels is not read
SENSOR_LAG_S, DETECTOR_LAG_S = 0.5, 2.0  # the most by which a message comes after its stamp
LAGS_KEPT = 1000


@dataclass(frozen=True)
class RecordedSweep:
    header: Header
    time: int
    data: bytes


class Moments:
    """It holds only the last few seconds of sweeps and poses."""

    def __init__(
        self, bag: Bag, frames: Sequence[LabelledFrame], topics: set[str], transforms: Transforms
    ) -> None:
        self._bag, self._topics, self._transforms = bag, topics, transforms
        self._stamps = [frame.stamp for frame in frames]
        self._lag = median_low([f.time - f.stamp for f in frames if not f.is_silent] or [0])
        self._times = [f.stamp + self._lag if f.is_silent else f.time for f in frames]
        self._lags: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=LAGS_KEPT))
        self._nearest: dict[int, dict[str, RecordedSweep]] = defaultdict(dict)

    def __iter__(self) -> Iterator[tuple[int, dict[str, RecordedSweep]]]:
        """Each frame's place and its sweeps by topic, while the transforms know that moment."""
        poses = PoseTopics(self._bag)
        waiting = deque(sorted(range(len(self._times)), key=self._times.__getitem__))
        wanted, self._is_waiting = [*self._topics, *poses.moving], [True] * len(waiting)
        for start, stop in self._stretches() if wanted else ():
            for topic, time, data in self._bag.messages(wanted, start, stop):
                while waiting and self._times[waiting[0]] + AFTER_NS < time:
                    yield self._finished(waiting.popleft())
                if topic in self._topics:
                    self._consider(topic, time, data)
                else:
                    poses.feed(self._transforms, topic, data)
        yield from map(self._finished, waiting)

    def why_no_sweeps(self, topic: str) -> str:
        """Ask afterwards. Nothing if the topic's stamps are of the camera's clock."""
        if not self._lags[topic]:
            return f"no sound message on {topic} was recorded near a labelled frame"
        own, cameras = median_low(self._lags[topic]) / SECOND, self._lag / SECOND
        are_just_late = 0 <= own <= SENSOR_LAG_S and 0 <= cameras <= DETECTOR_LAG_S
        if abs(own - cameras) <= SENSOR_LAG_S or are_just_late:
            return ""
        return (
            f"the clocks of {topic} and of the camera disagree: its stamps are "
            f"{abs(own - cameras):,.2f} s {'behind' if own > cameras else 'ahead'}"
        )

    def _stretches(self) -> list[list[int]]:
        stretches: list[list[int]] = []
        for time in sorted(self._times):
            if not stretches or time - stretches[-1][1] > SKIPPED_NS:
                stretches.append([time - BEFORE_NS, time])
            stretches[-1][1] = time + AFTER_NS
        return stretches

    def _consider(self, topic: str, time: int, data: bytes) -> None:
        try:
            header = read_header(self._bag, topic, data)
        except FrameError:
            return
        self._lags[topic].append(time - header.stamp)
        stamps, sweep = self._stamps, RecordedSweep(header, time, data)
        first = bisect_left(stamps, header.stamp - MAX_GAP_NS)
        for frame in range(first, bisect_right(stamps, header.stamp + MAX_GAP_NS)):
            if self._is_waiting[frame] and time >= self._times[frame] - BEFORE_NS:
                best = self._nearest[frame].setdefault(topic, sweep)
                if abs(header.stamp - stamps[frame]) < abs(best.header.stamp - stamps[frame]):
                    self._nearest[frame][topic] = sweep

    def _finished(self, frame: int) -> tuple[int, dict[str, RecordedSweep]]:
        self._is_waiting[frame] = False
        return frame, self._nearest.pop(frame, {})
