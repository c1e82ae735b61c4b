"""A model's boxes for chosen frames of many bags: from the cache, this process or a fleet."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from cpod_ros.detector.detector import SCORE_FLOOR, Detector
from cpod_ros.errors import RecordingError
from cpod_ros.offline.detecting.cache import Cache, Observation
from cpod_ros.offline.detecting.fleet import observe_on_fleet
from cpod_ros.offline.detecting.observe import Attempt, FramesToRead, observe
from cpod_ros.offline.pairing.recording import RecordedFrame, Recording
from cpod_ros.progress import progress

log = logging.getLogger(__name__)

Results = Iterable[tuple[FramesToRead, Iterable[Attempt] | RecordingError]]
Sighting = tuple[Recording, int, Observation | str]  # by stamp: what was seen, or why nothing was


@dataclass
class Detecting:
    """Detections reach down to the score floor, whatever the detector's threshold."""

    detector: Detector
    use_cache: bool
    jobs: int
    scheduler: str | None
    failures: dict[Path, RecordingError] = field(default_factory=dict)  # bags that broke midway

    def observations(
        self, wanted: Sequence[tuple[Recording, Sequence[RecordedFrame]]], purpose: str = ""
    ) -> Iterator[Sighting]:
        """In any order."""
        detector = self.detector.variant(
            score_threshold=SCORE_FLOOR, with_context=self.detector.with_context
        )
        waiting: dict[tuple[Path, int], tuple[Recording, RecordedFrame]] = {}
        with closing(Cache(detector, self.use_cache)) as cache:
            parts = []
            for recording, frames in wanted:
                times = {}
                for frame in frames:
                    if seen := cache.get(frame.digest):
                        yield recording, frame.stamp, seen
                    else:
                        waiting[recording.path, frame.stamp] = recording, frame
                        times[frame.stamp] = frame.time
                if times:
                    parts.append(FramesToRead(recording.path, str(recording.image_topic), times))
            count, total = len(waiting), sum(len(frames) for _, frames in wanted)
            log.info("%d frames to detect%s, %d from the cache", count, purpose, total - count)
            for path, (stamp, attempt) in progress(self._run(parts, detector), "Detecting", count):
                recording, frame = waiting.pop((path, stamp))
                if not isinstance(attempt, str):
                    cache.put(frame.digest, attempt)
                yield recording, stamp, attempt
        for recording, frame in waiting.values():
            yield recording, frame.stamp, "it could not be read a second time"

    def _run(self, parts: list[FramesToRead], detector: Detector) -> Iterator[tuple[Path, Attempt]]:
        results: Results = ((part, observe(part, detector)) for part in parts)
        if parts and (self.jobs > 1 or self.scheduler):
            results = observe_on_fleet(parts, detector, self.jobs, self.scheduler)
        for part, attempts in results:
            try:
                if isinstance(attempts, RecordingError):
                    raise attempts
                yield from ((part.path, attempt) for attempt in attempts)
            except RecordingError as error:
                self.failures[part.path] = error
