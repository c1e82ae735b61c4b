"""Flatten collected frames into the arrays that the statistics work on."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cpod_ros.boxes import Detections, Floats, Ints, areas
from cpod_ros.classes import IGNORE, canonical, coco_names
from cpod_ros.conformal.evidence import Evidence, Frames
from cpod_ros.errors import RecordingError
from cpod_ros.offline.collect import Collection
from cpod_ros.offline.pairing import Frame, Recording

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """Evidence, and where each row of it came from."""

    evidence: Evidence
    collection: Collection
    frames: list[Frame]
    truth_slot: Ints  # each truth's place among its frame's labels
    ignored: Floats
    ignored_frame: Ints

    def recording_of(self, frame: int) -> Recording:
        return self.collection.recordings[int(self.evidence.frames.recording[frame])]

    def track_of(self, truth_row: int) -> str:
        frame = self.frames[int(self.evidence.truth_frame[truth_row])]
        return frame.labels.ids[int(self.truth_slot[truth_row])]

    @property
    def description(self) -> str:
        first, *more = self.collection.recordings
        return f"{first.path}{f' and {len(more)} more' if more else ''}"


def spelling(boxes: Sequence[Detections], class_map: dict[str, str], what: str) -> dict[str, str]:
    """What each class in these boxes is called once mapped, where that is not its own name."""
    used = {canonical(name) for names in {b.names for b in boxes} for name in names}
    numbered = coco_names(used - class_map.keys())
    if numbered:
        reading = ", ".join(f"{number}={name}" for number, name in sorted(numbered.items()))
        log.warning("Reading the %s' class numbers as COCO's (%s); see --class-map", what, reading)
    return {old: class_map.get(new, new) for old, new in numbered.items()} | class_map


def count_classes(boxes: Sequence[Detections], renamed: dict[str, str]) -> Counter[str]:
    counts = Counter[str]()
    for name, count in Counter(name for part in boxes for name in part.classes).items():
        counts[renamed.get(canonical(name), canonical(name))] += count
    return counts


def build_dataset(
    collection: Collection,
    classes: Sequence[str],
    label_map: dict[str, str],
    detection_map: dict[str, str],
    match_iou: float,
) -> Dataset:
    if not 0 < match_iou <= 1:
        raise RecordingError(f"--match-iou is {match_iou}; it must be above 0 and at most 1")
    frames, names = collection.frames, tuple(classes)
    counts = [len(recording.frames) for recording in collection.recordings]
    described = Frames(
        recording=np.repeat(np.arange(len(counts)), counts),
        stamp=np.array([frame.stamp for frame in frames], np.int64),
        size=np.array([frame.size or (0, 0) for frame in frames], np.int64),
        is_video=any(recording.is_video for recording in collection.recordings),
    )
    detected = [frame.detections for frame in frames if frame.detections is not None]
    detections, detection_frame, _ = _flatten(detected, names, detection_map)
    labels, frame, slot = _flatten([f.labels.boxes for f in frames], (*names, IGNORE), label_map)
    is_ignored = labels.class_id == len(names)
    is_truth = ~is_ignored & (areas(labels.xyxy) > 0)
    kept = labels[is_truth]
    truths = Detections(kept.xyxy, kept.score, kept.class_id, names)
    evidence = Evidence(described, detections, detection_frame, truths, frame[is_truth], match_iou)
    return Dataset(
        evidence, collection, frames, slot[is_truth], labels.xyxy[is_ignored], frame[is_ignored]
    )


def _flatten(
    parts: Sequence[Detections], names: tuple[str, ...], renamed: dict[str, str]
) -> tuple[Detections, Ints, Ints]:
    """The boxes of the named classes, each with its frame and its place in that frame."""
    index = {name: class_id for class_id, name in enumerate(names)}
    tables = {
        own: np.array([index.get(renamed.get(n, n), -1) for n in map(canonical, own)], np.int64)
        for own in {part.names for part in parts}
    }
    class_ids = [tables[part.names][part.class_id] for part in parts]
    slots = [np.flatnonzero(ids >= 0) for ids in class_ids]
    kept = [part[rows] for part, rows in zip(parts, slots, strict=True)]
    contexts = [part.context for part in kept if part.context is not None]
    class_id = np.concatenate(class_ids)
    boxes = Detections(
        np.concatenate([part.xyxy for part in kept]),
        np.concatenate([part.score for part in kept]),
        class_id[class_id >= 0],
        names,
        np.concatenate(contexts) if contexts else None,
    )
    frame = np.repeat(np.arange(len(parts)), [len(rows) for rows in slots])
    return boxes, frame, np.concatenate(slots)
