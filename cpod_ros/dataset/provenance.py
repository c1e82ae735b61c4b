"""Which data a result rests on, in a form that someone else can check."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from cpod_ros.core.classes import canonical
from cpod_ros.dataset.collect import Collection
from cpod_ros.dataset.inputs import Inputs
from cpod_ros.dataset.pairing.recording import LabelledFrame
from cpod_ros.margins.schema import Checksum
from cpod_ros.support.files import BAG_METADATA, bag_parts, sha256_of
from cpod_ros.support.text import printable


def labels_origin(inputs: Inputs) -> str:
    if teacher := inputs.teacher:
        threshold = teacher.fingerprint.score_threshold
        return f"the boxes of {printable(teacher.path.name)} above a score of {threshold:g}"
    return "a label file" if inputs.labels else "the bags' label topic"


def data_checksums(collection: Collection) -> list[Checksum]:
    """Of each labelled bag's files, and of the labels whatever their format."""
    bags = [
        Checksum(of="bag", name=printable(name), sha256=sha256_of(file))
        for recording in collection.recordings
        for name, file in _files_of(recording.path.resolve()).items()
    ]
    return [*bags, Checksum(of="labels", name="as read", sha256=labels_sha256(collection.frames))]


def label_file_checksums(inputs: Inputs) -> list[Checksum]:
    if teacher := inputs.teacher:
        name, sha256 = printable(teacher.path.name), teacher.fingerprint.model_sha256
        return [Checksum(of="teacher", name=name, sha256=sha256)]
    if not inputs.labels:
        return []
    path = Path(inputs.labels)
    return [Checksum(of="labels", name=printable(path.resolve().name), sha256=sha256_of(path))]


def labels_sha256(frames: Iterable[LabelledFrame]) -> str:
    """Of their classes and corners, to a hundredth of a pixel, frame by frame."""
    digest = hashlib.sha256()
    for frame in frames:
        boxes = frame.labels.boxes
        corners = np.rint(boxes.xyxy * 100).astype(np.int64).tolist()
        rows = zip(map(canonical, boxes.classes), corners, strict=True)
        digest.update(ascii(sorted(rows)).encode())
    return digest.hexdigest()


def _files_of(bag: Path) -> dict[str, Path]:
    bag = bag.parent if bag.name == BAG_METADATA else bag
    if bag.is_dir():
        return {f"{bag.name}/{part.name}": part for part in bag_parts(bag) if part.is_file()}
    return {bag.name: bag}
