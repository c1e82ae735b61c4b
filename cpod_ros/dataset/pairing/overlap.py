"""Notice frames that two sets share, from a short sketch kept in the margins file."""

import hashlib
import textwrap

import numpy as np

from cpod_ros.dataset.pairing.recording import LabelledFrame

SKETCH_SIZE, MARK_LENGTH = 4000, 10


def identity_of(frame: LabelledFrame) -> str:
    """Of the image; without one, of the boxes. Empty for a frame that shows nothing."""
    if frame.digest or frame.detections is None or not len(frame.detections):
        return frame.digest
    return _digest(frame.detections.xyxy.tobytes() + frame.labels.boxes.xyxy.tobytes())


def sketch_of(frames: list[LabelledFrame]) -> str:
    """The smallest marks: all of them for a usual set, a fair sample of a large one."""
    marks = sorted({mark for frame in frames for mark in _marks(frame)})[:SKETCH_SIZE]
    return " ".join(textwrap.wrap("".join(marks), 9 * MARK_LENGTH))


def count_shared(sketch: str, frames: list[LabelledFrame]) -> int:
    """A lower bound, where the sketch is a sample."""
    joined = "".join(sketch.split())
    known = {joined[at : at + MARK_LENGTH] for at in range(0, len(joined), MARK_LENGTH)}
    return sum(not known.isdisjoint(_marks(frame)) for frame in frames)


def _marks(frame: LabelledFrame) -> list[str]:
    # The labels give a frame away even after its image was encoded again.
    xyxy = frame.labels.boxes.xyxy
    by_labels = _digest(np.sort(xyxy.round(2) + 0.0, axis=0).tobytes()) if len(xyxy) > 1 else ""
    return [mark[:MARK_LENGTH] for mark in (identity_of(frame), by_labels) if mark]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
