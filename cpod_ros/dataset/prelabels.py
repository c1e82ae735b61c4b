"""Notice labels that are a model's own boxes. Margins made from them would be near zero."""

import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cpod_ros.conformal.evidence import pairs_of
from cpod_ros.core.boxes import Bools, Floats, Ints, side_lengths
from cpod_ros.dataset.collect import Collection
from cpod_ros.dataset.dataset import Dataset
from cpod_ros.dataset.pairing.external_labels import sample_name
from cpod_ros.support.errors import CalibrationError, CpodError
from cpod_ros.support.files import cache_folder, write_atomically

COPIED_TO_REFUSE, MIN_CLASS_LABELS = 0.25, 20
SAVED_PX = 0.11  # what saving a box's corner and size to one decimal can add up to
# The same model's box on a frame that was decoded in another way.
REDETECTED_PX, REDETECTED_SHARE = 0.3, 0.005


def remember(offered: dict[str, Floats]) -> None:
    """Keep a sample's pre-labels, by `sample_name`: its labels may come back in any folder."""
    text = json.dumps({name: boxes.round(3).tolist() for name, boxes in offered.items()})
    name = hashlib.sha256(text.encode()).hexdigest()[:20]
    with suppress(CpodError):  # a cache that fails never costs the run
        write_atomically(cache_folder() / "prelabels" / f"{name}.json", text)


def without_prelabels(data: Dataset, collection: Collection, threshold: float) -> Dataset:
    """They no longer count. Where they are many, the rest were hardly reviewed either."""
    found, cure = [_copies_of_the_detector(data, threshold)], "give a teacher that is another model"
    if not collection.is_taught:
        found, cure = [*found, _copies_of_offers(data, collection)], "redraw every side"
    class_id = data.evidence.truths.class_id
    share = max(_copied_share(is_copy, class_id[rows]) for rows, is_copy in found)
    if share > COPIED_TO_REFUSE:
        raise CalibrationError(
            f"{data.description}: {share:.0%} of a class's labels are a model's own boxes; "
            f"margins from unreviewed pre-labels are meaningless, so {cure}"
        )
    is_prelabel = np.zeros(len(class_id), bool)
    for rows, is_copy in found:
        is_prelabel[rows[is_copy]] = True
    if not is_prelabel.any():
        return data
    left_out = data.left_out | {"labels that equal a model's boxes": int(is_prelabel.sum())}
    return replace(
        data, evidence=replace(data.evidence, is_prelabel=is_prelabel), left_out=left_out
    )


def _copied_share(is_copy: Bools, class_id: Ints) -> float:
    """Of all labels, or of the class that has the most copies."""
    groups = [is_copy[class_id == each] for each in np.unique(class_id)]
    groups = [is_copy, *(own for own in groups if len(own) >= MIN_CLASS_LABELS)]
    return max(float(own.sum() / max(len(own), 1)) for own in groups)


def _is_copy(label: Floats, box: Floats, tolerance: Floats | float = SAVED_PX) -> Bools:
    """The same box, or what a tool that stores whole pixels makes of it."""
    is_whole = (np.abs(label - label.round()) < 0.02).all(axis=-1)
    by_corners = np.abs(label - box) < 1 - 0.02
    by_size = np.abs(side_lengths(label) - side_lengths(box)) < 1 - 0.02
    rounded = by_corners[..., :2].all(axis=-1) & (by_corners | by_size)[..., 2:].all(axis=-1)
    return np.asarray((np.abs(label - box) <= tolerance).all(axis=-1) | (is_whole & rounded))


def _copies_of_the_detector(data: Dataset, threshold: float) -> tuple[Ints, Bools]:
    """The labels that could be one, by their rows, and whether each is."""
    evidence = data.evidence
    rows = np.flatnonzero((evidence.truth_of >= 0) & (evidence.detections.score > threshold))
    pairs = pairs_of(evidence, rows)
    found, size = pairs.detections.xyxy, evidence.frames.size[pairs.frame]
    clipped = found.clip(0, np.tile(np.where(size > 0, size, np.inf), 2))
    tolerance: Floats | float = SAVED_PX
    if pairs.detections.context is not None:  # from a model, not recorded
        tolerance = np.maximum(REDETECTED_SHARE * side_lengths(found), REDETECTED_PX)
    is_copy = _is_copy(pairs.truth, found, tolerance) | _is_copy(pairs.truth, clipped, tolerance)
    return pairs.truth_row, is_copy


def _copies_of_offers(data: Dataset, collection: Collection) -> tuple[Ints, Bools]:
    """The pre-labels may have come from another model than the one calibrated."""
    offers = defaultdict(list)
    for name, offered in collection.prelabels.items():
        offers[name].append(offered.boxes.xyxy)
    for file in (cache_folder() / "prelabels").glob("*.json"):
        with suppress(OSError, ValueError, AttributeError):
            for name, boxes in json.loads(file.read_bytes()).items():
                offers[name].append(np.array(boxes, float).reshape(-1, 4))
    truths, frame_of = data.evidence.truths, data.evidence.truth_frame
    is_copy, is_offered = np.zeros((2, len(truths)), bool)
    for index, frame in enumerate(data.frames if offers else ()):
        if offered_boxes := offers.get(sample_name(data.recording_of(index).path, frame.stamp)):
            rows = slice(*np.searchsorted(frame_of, [index, index + 1]))
            is_offered[rows] = True
            is_copy[rows] = _is_copy(truths.xyxy[rows, None], np.vstack(offered_boxes)).any(axis=1)
    return np.flatnonzero(is_offered), is_copy[is_offered]
