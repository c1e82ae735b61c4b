"""A model's boxes for chosen frames of many bags: from the cache, this process or a fleet."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from cpod_ros.dataset.detecting.cache import Cache, Observation
from cpod_ros.dataset.detecting.fleet import Fleet
from cpod_ros.dataset.detecting.observe import Attempt, FramesToRead, observe
from cpod_ros.dataset.pairing.recording import RecordedFrame, Recording
from cpod_ros.detector.detector import SCORE_FLOOR, Detector
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.progress import progress

log = logging.getLogger(__name__)

Results = Iterable[tuple[FramesToRead, Iterable[Attempt] | RecordingError]]
Observed = tuple[Recording, int, Observation | str]  # by stamp: what was seen, or why nothing was


class Detecting(ExitStack):
    """Detections reach down to the score floor, whatever the detector's threshold.

    Use it in a `with`: a fleet starts when it is first needed, and stays until the end.
    """

    def __init__(
        self, detector: Detector, use_cache: bool, jobs: int, scheduler: str | None
    ) -> None:
        super().__init__()
        self.detector, self._use_cache = detector, use_cache
        self._fleet = Fleet(jobs, scheduler, self) if jobs > 1 or scheduler else None
        self.failures: dict[Path, RecordingError] = {}  # bags that broke midway

    def observations(
        self, wanted: Sequence[tuple[Recording, Sequence[RecordedFrame]]], purpose: str | None = ""
    ) -> Iterator[Observed]:
        """In any order. Without a `purpose`, nothing is logged."""
        detector = self.detector.variant(
            score_threshold=SCORE_FLOOR, with_context=self.detector.with_context
        )
        waiting: dict[tuple[Path, int], tuple[Recording, RecordedFrame]] = {}
        with closing(Cache(detector, self._use_cache)) as cache:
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
            if purpose is not None:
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
        if parts and self._fleet:
            results = self._fleet.observe(parts, detector)
        for part, attempts in results:
            try:
                if isinstance(attempts, RecordingError):
                    raise attempts
                yield from ((part.path, attempt) for attempt in attempts)
            except RecordingError as error:
                self.failures[part.path] = error
