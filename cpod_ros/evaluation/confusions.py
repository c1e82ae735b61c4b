"""Labelled objects that the detector found, but gave another class."""

from collections import Counter

import numpy as np

from cpod_ros.core.boxes import match
from cpod_ros.core.classes import IGNORE
from cpod_ros.dataset.dataset import Dataset, flatten
from cpod_ros.dataset.spelling import Spelling, names_in
from cpod_ros.evaluation.figures import Confusion
from cpod_ros.margins.margins import Margins


def confusions_in(data: Dataset, spelling: Spelling, margins: Margins) -> list[Confusion]:
    """Those in which either class has margins. A box of the right class always goes first."""
    drawn, threshold = [frame.labels.boxes for frame in data.frames], margins.lowest_threshold
    detected = [f.detections for f in data.frames if f.detections is not None]
    detected = [each[each.score > threshold] for each in detected]
    known = {spelling.labels.get(name, name) for name in names_in(drawn)}
    known |= {spelling.detections.get(name, name) for name in names_in(detected)}
    names, iou = tuple(sorted(known - {IGNORE})), data.evidence.match_iou
    labels, label_frame, _ = flatten(drawn, names, spelling.labels)
    found, frame, _ = flatten(detected, names, spelling.detections)
    key, label_key = frame * len(names) + found.class_id, label_frame * len(names) + labels.class_id
    rightly = match(found.xyxy, found.score, key, labels.xyxy, label_key, iou)
    spare, missed = rightly < 0, ~np.isin(np.arange(len(labels)), rightly)
    found, lost = found[spare], labels[missed]
    wrongly = match(found.xyxy, found.score, frame[spare], lost.xyxy, label_frame[missed], iou)
    met = zip(lost[wrongly[wrongly >= 0]].classes, found[wrongly >= 0].classes, strict=True)
    totals = Counter(labels.classes)
    return [
        Confusion(labelled=real, detected_as=called, count=count, share=count / totals[real])
        for (real, called), count in Counter(met).most_common()
        if real != called and (real in margins.classes or called in margins.classes)
    ]
