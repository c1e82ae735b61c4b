"""A stronger model's boxes in place of labels."""

import logging
import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from cpod_ros.conformal.levels.registry import level_of
from cpod_ros.conformal.options import Options
from cpod_ros.conformal.records import Method, Teacher
from cpod_ros.core.boxes import Detections, Ints, Size
from cpod_ros.dataset.detecting.detecting import Detecting
from cpod_ros.dataset.pairing.by_stamp import read_recording
from cpod_ros.dataset.pairing.recording import RecordedFrame, Recording
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.dataset.shares import shares
from cpod_ros.detector.detector import Detector
from cpod_ros.labels.annotation import Annotation
from cpod_ros.support.errors import FrameError, ModelError, RecordingError
from cpod_ros.support.text import printable
from cpod_ros.tracking.tracker import Tracker

log = logging.getLogger(__name__)

CLIPS_FOR_A_HORIZON, SHORTEST_CLIP_MS = 4, 1000.0


@dataclass(frozen=True)
class TaughtLabels:
    by_bag: dict[Path, dict[int, Annotation]]  # by stamp
    failures: dict[Path, RecordingError]


def record_of(teacher: Detector) -> Teacher:
    return Teacher(name=printable(teacher.path.name), model=teacher.fingerprint)


def check_teacher(teacher: Detector, pupil: Detector | None) -> None:
    if pupil and pupil.fingerprint.model_sha256 == teacher.fingerprint.model_sha256:
        raise ModelError(f"{teacher.path}: a model cannot teach itself; give a stronger one")


def clip_ms_for(method: Options | Method) -> float:
    """How long a teacher's labels must run on for this promise; 0 if single frames will do."""
    if level_of(method).is_per_encounter:
        return math.inf
    followed_ms = method.horizon_ms + method.memory_ms
    return followed_ms and max(CLIPS_FOR_A_HORIZON * followed_ms, SHORTEST_CLIP_MS)


def teach(
    bags: Sequence[Path], image_topic: str | None, detecting: Detecting, count: int, clip_ms: float
) -> TaughtLabels:
    """Labels for `count` frames, drawn at random and equally from each bag; or for whole clips."""
    recordings, failures = [], {}
    for path in bags:
        try:
            recordings.append(_frames_of(path, image_topic))
        except RecordingError as error:
            failures[path] = error
    rng, drawn = np.random.default_rng(0), {}
    lengths = [len(recording.others) for recording in recordings]
    # With more bags than frames, each still gets one: a recording counts for more than a frame.
    for recording, share in zip(
        recordings, shares(lengths, max(count, len(lengths)), rng), strict=True
    ):
        # A prefix of one order for each bag, so that asking for more finds these in the cache.
        seed = zlib.crc32(recording.others[0].digest.encode())
        clips = _clips(recording.others, clip_ms)
        order = np.random.default_rng(seed).permutation(len(clips))
        wanted = np.cumsum([len(clips[clip]) for clip in order]).searchsorted(share) + 1
        drawn[recording] = [frame for clip in np.sort(order[:wanted]) for frame in clips[clip]]
    log.info("The teacher labels %d of %d frames", sum(map(len, drawn.values())), sum(lengths))
    labels = _labels(drawn, detecting)
    if clip_ms:
        labels = {path: _with_ids(own) for path, own in labels.items()}
    for path in (path for path, own in labels.items() if not own):
        failures[path] = RecordingError(f"{path}: the teacher could read none of its frames")
    return TaughtLabels(labels, failures | detecting.failures)


def _clips(frames: Sequence[RecordedFrame], clip_ms: float) -> list[Sequence[RecordedFrame]]:
    if not clip_ms:
        return [[frame] for frame in frames]
    count = max(int((frames[-1].stamp - frames[0].stamp) / 1e6 / clip_ms), 1)
    starts = np.linspace(0, len(frames), min(count, len(frames)) + 1).astype(int).tolist()
    return [frames[start:end] for start, end in pairwise(starts)]


def _with_ids(labels: dict[int, Annotation]) -> dict[int, Annotation]:
    """The nodes' tracker says which boxes are one object."""
    numbers: dict[str, int] = {}

    def classes_of(found: Detections) -> Ints:
        return np.array([numbers.setdefault(n, len(numbers)) for n in found.classes], np.int64)

    tracker, followed = Tracker(classes_of, 0.0), {}
    for stamp, own in sorted(labels.items()):
        with suppress(FrameError):  # too crowded to follow, so it stays unlabelled
            motion = tracker(stamp, own.boxes).motion
            assert motion
            followed[stamp] = replace(own, ids=[str(track) for track in motion.track.tolist()])
    return followed


def _frames_of(path: Path, image_topic: str | None) -> Recording:
    recording = read_recording(path, Topics(image_topic), None, with_labels=False)
    if not recording.others:
        cause = next(iter([*recording.damaged_others, *recording.failures]), "it is empty")
        raise RecordingError(f"{path}: has no usable frame: {cause}")
    return recording


def _labels(
    drawn: dict[Recording, list[RecordedFrame]], detecting: Detecting
) -> dict[Path, dict[int, Annotation]]:
    threshold = detecting.detector.fingerprint.score_threshold
    sizes = {(recording, f.stamp): f.size for recording, frames in drawn.items() for f in frames}
    labels: dict[Path, dict[int, Annotation]] = {recording.path: {} for recording in drawn}
    for recording, stamp, seen in detecting.observations(list(drawn.items()), " by the teacher"):
        if isinstance(seen, str):
            log.warning("%s: the teacher skipped a bad frame: %s", recording.path, seen)
        else:
            confident = seen.detections[seen.detections.score > threshold]
            labels[recording.path][stamp] = _as_labels(confident, sizes[recording, stamp])
    return labels


def _as_labels(found: Detections, size: Size | None) -> Annotation:
    """People draw boxes inside the image, and name only the classes that they see."""
    boxes = Detections.named(found.xyxy, found.classes)
    inside = boxes.xyxy.clip(0, np.tile(size or (np.inf, np.inf), 2))
    return Annotation(replace(boxes, xyxy=inside), [""] * len(boxes))
