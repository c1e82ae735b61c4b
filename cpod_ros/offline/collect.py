"""Labelled bags and a detector in; labelled frames with their detections out."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cpod_ros.detector.detector import Detector
from cpod_ros.errors import RecordingError
from cpod_ros.offline.detecting import Detecting
from cpod_ros.offline.detecting.cache import Observation
from cpod_ros.offline.pairing import Topics, read_recording
from cpod_ros.offline.pairing.drives import Place, places_of
from cpod_ros.offline.pairing.external_labels import ExternalLabels, NoLabelsForBag
from cpod_ros.offline.pairing.overlap import identity_of
from cpod_ros.offline.pairing.recording import LabelledFrame, Recording
from cpod_ros.recordings.annotation import Annotation
from cpod_ros.recordings.bags.reader import NoLabels
from cpod_ros.text import printable

log = logging.getLogger(__name__)

FrameKind = Literal["auto", "stills", "video"]


@dataclass(frozen=True)
class Inputs:
    """How to read the bags. The flags of `calibrate` and `evaluate`, by the same names."""

    topics: Topics = field(default_factory=Topics)
    labels: Path | None = None
    class_map: dict[str, str] = field(default_factory=dict)
    frames: FrameKind = "auto"
    skip_bad: bool = False
    cache: bool = True
    jobs: int = 1
    scheduler: str | None = None
    drift: bool = True  # calibrate the drift monitor, for which the model sees every frame


@dataclass
class Collection:
    recordings: list[Recording]
    skipped: dict[str, str]
    prelabels: dict[str, Annotation]
    frames_are: FrameKind = "auto"  # the user's word
    unlabelled: list[Recording] = field(default_factory=list)  # bags without any label
    places: dict[Path, Place] = field(default_factory=dict)

    @property
    def frames(self) -> list[LabelledFrame]:
        return [frame for recording in self.recordings for frame in recording.frames]

    @property
    def left_out(self) -> Counter[str]:
        """What was read and not used, by the reason."""
        counts = sum((recording.left_out for recording in self.recordings), Counter[str]())
        counts["bad frames"] = sum(recording.bad_frames for recording in self.recordings)
        return +counts


def collect(
    bags: Sequence[Path], detector: Detector | None, inputs: Inputs, take_unlabelled: bool = False
) -> Collection:
    """With a model, detections reach down to the score floor, whatever its threshold."""
    inputs.topics.check_source(detector)
    bags = sorted({path.resolve(): path for path in bags}.values(), key=Path.resolve)
    external = ExternalLabels(inputs.labels, bags) if inputs.labels else None
    found = Collection([], {}, external.prelabels if external else {}, inputs.frames)

    def reject(path: Path, error: RecordingError) -> None:
        if not inputs.skip_bad:
            raise RecordingError(f"{error}{' (--skip-bad leaves it out)' * (len(bags) > 1)}")
        log.warning("Left out %s", error)
        found.skipped[printable(path.name)] = printable(str(error).removeprefix(f"{path}: "))

    without_labels: dict[Path, RecordingError] = {}
    for path in bags:
        try:
            found.recordings.append(read_recording(path, inputs.topics, external))
        except RecordingError as error:
            if isinstance(error, NoLabelsForBag) or (
                take_unlabelled and isinstance(error, NoLabels)
            ):
                without_labels[path] = error
            else:
                reject(path, error)
    if without_labels and not found.recordings:
        raise next(iter(without_labels.values()))
    for path in without_labels:
        try:
            found.unlabelled.append(read_recording(path, inputs.topics, None, with_labels=False))
        except RecordingError as error:
            reject(path, error)
    if external and external.unused:
        log.warning(
            "%s: %d labelled images are in none of these bags", external.path, len(external.unused)
        )
    if found.unlabelled:
        use = "only the drift monitor learns from them" if take_unlabelled else "they are left out"
        names = ", ".join(recording.name for recording in found.unlabelled[:3])
        log.warning("%d bags have no labels (such as %s); %s", len(found.unlabelled), names, use)
    found.places = places_of([*found.recordings, *found.unlabelled])
    _leave_out_seen(found.recordings, detector.seen_frames if detector else frozenset())
    copies = [recording for recording in found.recordings if not recording.frames]
    failures = _detect(found.recordings, detector, inputs) if detector else {}
    _report_silence(found.recordings)
    for recording in list(found.recordings):
        _report(recording)
        try:
            if recording.path in failures:
                raise failures[recording.path]
            recording.check_usable()
        except RecordingError as error:
            found.recordings.remove(recording)
            if recording in copies:
                found.skipped[recording.name] = "none of its frames is a fresh one"
            else:
                reject(recording.path, error)
    if not found.recordings:
        raise RecordingError(f"{', '.join(map(str, bags)) or 'no bags'}: no usable frame is left")
    return found


def _report(recording: Recording) -> None:
    path = recording.path
    for what, count in (+recording.left_out).items():
        log.warning("%s: left out %d %s", path, count, what)
    if recording.bad_frames:
        log.warning(
            "%s: skipped %d bad frames: %s", path, recording.bad_frames, recording.first_failure
        )


def _report_silence(recordings: list[Recording]) -> None:
    if silent := [recording for recording in recordings if recording.silent_frames]:
        log.warning(
            "%s: %d labelled frames have no message on %s, so their objects count as missed. "
            "If the detector dropped those frames, give --dropped-frames",
            f"{silent[0].path}{f' and {len(silent) - 1} more' if silent[1:] else ''}",
            sum(recording.silent_frames for recording in silent), silent[0].detections_topic,
        )  # fmt: skip


def _leave_out_seen(recordings: list[Recording], quantized_on: frozenset[str]) -> None:
    """Neither a copy of another bag's frame, nor one that shaped the network, is a fresh draw."""
    earlier: set[str] = set()
    for recording in recordings:
        fresh = [frame for frame in recording.frames if frame.digest not in quantized_on]
        recording.left_out["frames that quantized the model"] += len(recording.frames) - len(fresh)
        identities = [identity_of(frame) for frame in fresh]
        recording.frames = [f for f, i in zip(fresh, identities, strict=True) if i not in earlier]
        if any(identities) and not any(map(identity_of, recording.frames)):
            recording.frames = []  # of a copied bag, only frames without boxes would remain
        recording.left_out["frames that another bag has too"] += len(fresh) - len(recording.frames)
        earlier.update(filter(None, identities))


def _detect(
    recordings: list[Recording], detector: Detector, inputs: Inputs
) -> dict[Path, RecordingError]:
    """Fills in each frame's detections. Returns the bags that failed on the way."""
    detecting = Detecting(detector.variant(), inputs.cache, inputs.jobs, inputs.scheduler)
    frames = {(r.path, frame.stamp): frame for r in recordings for frame in r.frames}
    for recording, stamp, seen in detecting.observations([(r, r.frames) for r in recordings]):
        _fill(frames[recording.path, stamp], seen)
    for recording in recordings:
        recording.frames = [frame for frame in recording.frames if frame.detections is not None]
    return detecting.failures


def _fill(frame: LabelledFrame, seen: Observation) -> None:
    frame.detections, frame.appearance = seen.detections, seen.appearance
