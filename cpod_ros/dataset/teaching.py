"""A stronger model's boxes in place of labels."""

import logging
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cpod_ros.conformal.records import Teacher
from cpod_ros.core.boxes import Detections, Size
from cpod_ros.dataset.detecting.detecting import Detecting
from cpod_ros.dataset.pairing.by_stamp import read_recording
from cpod_ros.dataset.pairing.recording import RecordedFrame, Recording
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.dataset.shares import shares
from cpod_ros.detector.detector import Detector
from cpod_ros.labels.annotation import Annotation
from cpod_ros.support.errors import CalibrationError, ModelError, RecordingError
from cpod_ros.support.text import printable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaughtLabels:
    by_bag: dict[Path, dict[int, Annotation]]  # by stamp
    failures: dict[Path, RecordingError]


def record_of(teacher: Detector) -> Teacher:
    return Teacher(name=printable(teacher.path.name), model=teacher.fingerprint)


def check_teacher(teacher: Detector, pupil: Detector | None, needs_more: str = "") -> None:
    """`needs_more` names a flag that needs more of labels than their boxes."""
    if pupil and pupil.fingerprint.model_sha256 == teacher.fingerprint.model_sha256:
        raise ModelError(f"{teacher.path}: a model cannot teach itself; give a stronger one")
    if needs_more:
        raise CalibrationError(
            f"{teacher.path}: a teacher's boxes have no ids and no 3D positions, which "
            f"{needs_more} needs; see `cpod sample`"
        )


def teach(
    bags: Sequence[Path], image_topic: str | None, detecting: Detecting, count: int
) -> TaughtLabels:
    """Labels for `count` frames, drawn at random and equally from each bag."""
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
        order = np.random.default_rng(seed).permutation(len(recording.others))
        drawn[recording] = [recording.others[row] for row in np.sort(order[:share])]
    log.info("The teacher labels %d of %d frames", sum(map(len, drawn.values())), sum(lengths))
    labels = _labels(drawn, detecting)
    for path in (path for path, own in labels.items() if not own):
        failures[path] = RecordingError(f"{path}: the teacher could read none of its frames")
    return TaughtLabels(labels, failures | detecting.failures)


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
