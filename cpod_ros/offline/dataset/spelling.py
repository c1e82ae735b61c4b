"""What each class of the labels and of the detections is called once mapped.

Numbers can be COCO's own ids or count from 0. Which is settled once, for all bags together,
by where labels and detections then agree.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from cpod_ros.boxes import Detections, iou
from cpod_ros.classes import canonical, is_number, numberings
from cpod_ros.offline.pairing.recording import LabelledFrame

log = logging.getLogger(__name__)

TRIAL_FRAMES, TRIAL_BOXES = 500, 50
Renaming = dict[str, str]


@dataclass(frozen=True)
class Spelling:
    """Each holds only the classes whose name changes."""

    labels: Renaming
    detections: Renaming


def spelling_of(
    frames: Sequence[LabelledFrame], class_map: Renaming, calibrated: Renaming | None = None
) -> Spelling:
    """`calibrated` is how margins that exist read the detections."""
    labelled = names_in([frame.labels.boxes for frame in frames])
    detected = names_in([frame.detections for frame in frames if frame.detections is not None])
    # A detector's numbers need not be the labels', but the names that it was mapped by are.
    named = {old: new for old, new in (calibrated or {}).items() if not is_number(old)}
    label_ways = _ways(labelled, named | class_map)
    detection_ways = _ways(detected, class_map) if calibrated is None else {"": calibrated}
    choices = list(product(label_ways, detection_ways))
    met = _classes_that_meet(frames) if len(choices) > 1 else Counter()

    def agreement(choice: tuple[str, str]) -> tuple[int, bool]:
        ours, theirs = label_ways[choice[0]], detection_ways[choice[1]]
        agreeing = (n for (a, b), n in met.items() if ours.get(a, a) == theirs.get(b, b))
        return sum(agreeing), choice[0] == choice[1]

    label_way, detection_way = max(choices, key=agreement)
    found = Spelling(label_ways[label_way], detection_ways[detection_way])
    _announce("labels", label_way, labelled, found.labels)
    _announce("detections", detection_way, detected, found.detections)
    known = labelled | detected
    for way, used in ((label_way, labelled), (detection_way, detected)):
        known |= {new for old, new in numberings(used).get(way, {}).items() if old in used}
    for old in sorted(class_map.keys() - known):
        log.warning(
            "--class-map %s=%s matches nothing; the labels are of: %s",
            old, class_map[old], ", ".join(sorted(labelled)),
        )  # fmt: skip
    return found


def names_in(boxes: Sequence[Detections]) -> set[str]:
    return {canonical(name) for names in {part.names for part in boxes} for name in names}


def count_classes(boxes: Sequence[Detections], renamed: Renaming) -> Counter[str]:
    counts = Counter[str]()
    for name, count in Counter(name for part in boxes for name in part.classes).items():
        counts[renamed.get(canonical(name), canonical(name))] += count
    return counts


def _ways(used: set[str], class_map: Renaming) -> dict[str, Renaming]:
    ways = {
        title: {number: class_map.get(name, name) for number, name in table.items()} | class_map
        for title, table in numberings(used - class_map.keys()).items()
    }
    return ways or {"": class_map}


def _classes_that_meet(frames: Sequence[LabelledFrame]) -> Counter[tuple[str, str]]:
    """How often a label of one class and a detection of another are the same box."""
    met = Counter[tuple[str, str]]()
    for frame in frames[:: len(frames) // TRIAL_FRAMES + 1]:
        if frame.detections is not None:
            labels, found = frame.labels.boxes[:TRIAL_BOXES], frame.detections[:TRIAL_BOXES]
            rows, columns = (iou(labels.xyxy[:, None], found.xyxy) > 0.5).nonzero()
            pairs = zip(labels[rows].classes, found[columns].classes, strict=True)
            met.update((canonical(a), canonical(b)) for a, b in pairs)
    return met


def _announce(what: str, way: str, used: set[str], renamed: Renaming) -> None:
    if way:
        reading = ", ".join(f"{n}={renamed[n]}" for n in sorted(used & renamed.keys()))
        log.warning("Reading the %s' class numbers as %s (%s); see --class-map", what, way, reading)
