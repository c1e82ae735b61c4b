"""Labelled bags and a detector in; labelled frames with their detections out."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cpod_ros.detector.detector import SCORE_FLOOR, Detector
from cpod_ros.errors import CpodError, RecordingError
from cpod_ros.offline.cache import Cache, Observation
from cpod_ros.offline.external_labels import ExternalLabels, NoLabelsForBag
from cpod_ros.offline.fleet import observe_on_fleet
from cpod_ros.offline.observe import Outcome, Part, observe
from cpod_ros.offline.overlap import identity_of
from cpod_ros.offline.pairing import Frame, Recording, Topics, read_recording
from cpod_ros.progress import progress
from cpod_ros.recordings.annotation import Annotation

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    """How to read the bags. The flags of `calibrate` and `evaluate`, by the same names."""

    topics: Topics = field(default_factory=Topics)
    labels: Path | None = None
    class_map: dict[str, str] = field(default_factory=dict)
    frames: Literal["auto", "stills", "video"] = "auto"
    skip_bad: bool = False
    cache: bool = True
    jobs: int = 1
    scheduler: str | None = None


@dataclass
class Collection:
    recordings: list[Recording]
    skipped: dict[str, str]
    prelabels: dict[str, Annotation]

    @property
    def frames(self) -> list[Frame]:
        return [frame for recording in self.recordings for frame in recording.frames]


def collect(bags: Sequence[Path], detector: Detector | None, inputs: Inputs) -> Collection:
    """With a model, detections reach down to the score floor, whatever its threshold."""
    if (detector is None) == (inputs.topics.detections is None):
        raise CpodError("give either --model or --detections-topic")
    bags = sorted({path.resolve(): path for path in bags}.values(), key=Path.resolve)
    external = ExternalLabels(inputs.labels, bags) if inputs.labels else None
    found = Collection([], {}, external.prelabels if external else {})

    def reject(path: Path, error: RecordingError) -> None:
        if not inputs.skip_bad:
            raise RecordingError(f"{error}{' (--skip-bad leaves it out)' * (len(bags) > 1)}")
        log.warning("Left out %s", error)
        found.skipped[path.name] = str(error).removeprefix(f"{path}: ")

    unlabelled: list[RecordingError] = []
    for path in bags:
        try:
            found.recordings.append(read_recording(path, inputs.topics, external))
        except NoLabelsForBag as error:
            unlabelled.append(error)
        except RecordingError as error:
            reject(path, error)
    if unlabelled and not found.recordings:
        raise unlabelled[0]
    if external and (external.unused or unlabelled):
        log.warning(
            "%s: %d labelled images are in none of these bags, and %d bags have no labels",
            external.path, len(external.unused), len(unlabelled),
        )  # fmt: skip
    _leave_out_seen(found.recordings, detector.seen_frames if detector else frozenset())
    found.recordings = [recording for recording in found.recordings if recording.frames]
    failures = _detect(found.recordings, detector, inputs) if detector else {}
    for recording in list(found.recordings):
        recording.frames = [frame for frame in recording.frames if frame.detections is not None]
        if inputs.frames != "auto":
            recording.is_video = inputs.frames == "video"
        try:
            if recording.path in failures:
                raise failures[recording.path]
            recording.check_usable()
        except RecordingError as error:
            found.recordings.remove(recording)
            reject(recording.path, error)
            continue
        if recording.bad_frames:
            first = recording.first_failure
            log.warning(
                "%s: skipped %d bad frames: %s", recording.path, recording.bad_frames, first
            )
    if not found.recordings:
        raise RecordingError(f"{', '.join(map(str, bags)) or 'no bags'}: no usable frame is left")
    return found


def _leave_out_seen(recordings: list[Recording], quantized_on: frozenset[str]) -> None:
    """Neither a copy of another bag's frame, nor one that shaped the network, is a fresh draw."""
    earlier: set[str] = set()
    for recording in recordings:
        fresh = [frame for frame in recording.frames if frame.digest not in quantized_on]
        if count := len(recording.frames) - len(fresh):
            log.warning("%s: left out %d frames that quantized the model", recording.path, count)
        identities = [identity_of(frame) for frame in fresh]
        recording.frames = [f for f, i in zip(fresh, identities, strict=True) if i not in earlier]
        if count := len(fresh) - len(recording.frames):
            log.warning("%s: left out %d frames that another bag has too", recording.path, count)
        earlier.update(filter(None, identities))


def _detect(
    recordings: list[Recording], detector: Detector, inputs: Inputs
) -> dict[Path, RecordingError]:
    """Fills in each frame's detections. Returns the bags that failed on the way."""
    detector = detector.variant(score_threshold=SCORE_FLOOR)
    failures: dict[Path, RecordingError] = {}
    with closing(Cache(detector, inputs.cache)) as cache:
        parts, waiting = [], {}
        for recording in recordings:
            for frame in recording.frames:
                if seen := cache.get(frame.digest):
                    _fill(frame, seen)
                else:
                    waiting[recording.path, frame.stamp] = recording, frame
            if times := {f.stamp: f.time for f in recording.frames if f.detections is None}:
                parts.append(Part(recording.path, str(recording.image_topic), times))
        total = sum(len(recording.frames) for recording in recordings)
        log.info("%d frames to detect, %d from the cache", len(waiting), total - len(waiting))
        results: Iterable[tuple[Part, Iterable[Outcome] | RecordingError]]
        if parts and (inputs.jobs > 1 or inputs.scheduler):
            results = observe_on_fleet(parts, detector, inputs.jobs, inputs.scheduler)
        else:
            results = ((part, observe(part, detector)) for part in parts)
        for path, (stamp, outcome) in progress(_flat(results, failures), "Detecting", len(waiting)):
            recording, frame = waiting[path, stamp]
            if isinstance(outcome, str):
                recording.count_failure(outcome)
            else:
                cache.put(frame.digest, outcome)
                _fill(frame, outcome)
    return failures


def _flat(
    results: Iterable[tuple[Part, Iterable[Outcome] | RecordingError]],
    failures: dict[Path, RecordingError],
) -> Iterator[tuple[Path, Outcome]]:
    for part, outcomes in results:
        try:
            if isinstance(outcomes, RecordingError):
                raise outcomes
            yield from ((part.path, outcome) for outcome in outcomes)
        except RecordingError as error:
            failures[part.path] = error


def _fill(frame: Frame, seen: Observation) -> None:
    frame.detections, frame.appearance = seen.detections, seen.appearance
