"""What each class of the labels and of the detections is called once mapped.

A name means the same on both sides. A number need not: each side may use COCO's own ids, count
from 0, or have numbers of its own, which the user maps. That is settled once, for all bags
together, by where labels and detections then agree.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from cpod_ros.core.boxes import Detections, iou
from cpod_ros.core.classes import COCO, IGNORE, canonical, is_number, numberings, split_side
from cpod_ros.dataset.pairing.recording import LabelledFrame
from cpod_ros.support.errors import RecordingError

log = logging.getLogger(__name__)

TRIAL_FRAMES, TRIAL_BOXES = 500, 50
MIN_MEETINGS = 5  # fewer are no reason to refuse
SAY_WHOSE = "say whose numbers are which, as in --class-map labels:1=car,detections:2=car"
Renaming = dict[str, str]
Meetings = Counter[tuple[str, str]]  # by the label's class and the detection's


@dataclass(frozen=True)
class Spelling:
    """Each holds only the classes whose name changes."""

    labels: Renaming
    detections: Renaming


class Way(NamedTuple):
    """One way to read one side's classes."""

    renamed: Renaming
    numbering: str = ""  # of COCO's, by which the numbers that nobody mapped are read
    stated: frozenset[str] = frozenset()  # numbers that the user mapped for this very side
    taken: frozenset[str] = frozenset()  # numbers that the user mapped without naming a side

    def name_of(self, name: str) -> str:
        return self.renamed.get(name, name)


class Choice(NamedTuple):
    labels: Way
    detections: Way

    def agrees_on(self, pair: tuple[str, str]) -> bool:
        name = self.labels.name_of(pair[0])
        return name == self.detections.name_of(pair[1]) and not is_number(name)


def spelling_of(
    frames: Sequence[LabelledFrame], class_map: Renaming, calibrated: Renaming | None = None
) -> Spelling:
    """`calibrated` is how margins that exist read the detections."""
    labelled = names_in([frame.labels.boxes for frame in frames])
    detected = names_in([frame.detections for frame in frames if frame.detections is not None])
    entries: dict[str, Renaming] = {"": {}, "labels": {}, "detections": {}}
    for old, new in class_map.items():
        side, name = split_side(old)
        entries[side][name] = new
    numbers = {old: new for old, new in entries[""].items() if is_number(old)}
    names = _of_names(calibrated or {}) | _of_names(entries[""])
    label_ways = _ways(labelled, names, entries["labels"], numbers)
    if calibrated is None:
        detection_ways = _ways(detected, names, entries["detections"], numbers)
    else:
        detection_ways = [_calibrated_way(calibrated, entries["detections"], numbers)]
    choices = [Choice(*ways) for ways in product(label_ways, detection_ways)]
    met = _classes_that_meet(frames) if any(map(is_number, labelled | detected)) else Meetings()
    choice = _best(choices, met, labelled, detected)
    _check_partners(choice, met, labelled, detected)
    _announce("labels", choice.labels, labelled)
    _announce("detections", choice.detections, detected)
    known = labelled | detected
    for way, used in zip(choice, (labelled, detected), strict=True):
        known |= {
            new for old, new in numberings(used).get(way.numbering, {}).items() if old in used
        }
    present = {"": known, "labels": labelled, "detections": detected}
    for old, new in sorted(class_map.items()):
        side, name = split_side(old)
        may_come_later = new == IGNORE and name in COCO  # and is then no wall
        if name not in present[side] and not may_come_later:
            log.warning(
                "--class-map %s=%s matches nothing; the labels are of: %s",
                old, new, ", ".join(sorted(labelled)),
            )  # fmt: skip
    return Spelling(choice.labels.renamed, choice.detections.renamed)


def names_in(boxes: Sequence[Detections]) -> set[str]:
    return {canonical(name) for names in {part.names for part in boxes} for name in names}


def count_classes(boxes: Sequence[Detections], renamed: Renaming) -> Counter[str]:
    counts = Counter[str]()
    for name, count in Counter(name for part in boxes for name in part.classes).items():
        counts[renamed.get(canonical(name), canonical(name))] += count
    return counts


def _of_names(renamed: Renaming) -> Renaming:
    return {old: new for old, new in renamed.items() if not is_number(old)}


def _ways(used: set[str], names: Renaming, stated: Renaming, numbers: Renaming) -> list[Way]:
    """With the `numbers` that name no side, and without; the rest as COCO's, or as they are."""
    ways = []
    for offered in [numbers, {}] if (numbers.keys() - stated.keys()) & used else [{}]:
        own = offered | stated
        tables = numberings(used - own.keys())
        for title, table in (tables | {"": {}} if own or not tables else tables).items():
            guessed = {number: names.get(name, name) for number, name in table.items()}
            taken = frozenset(offered.keys() - stated.keys())
            ways.append(Way(guessed | names | own, title, frozenset(stated), taken))
    return ways


def _calibrated_way(calibrated: Renaming, stated: Renaming, numbers: Renaming) -> Way:
    for old, new in stated.items():
        if calibrated.get(old) != new:
            raise RecordingError(
                f"--class-map detections:{old}={new}: the margins read it as "
                f"{calibrated.get(old, old)}, and so would the node; calibrate again"
            )
    taken = frozenset(old for old, new in numbers.items() if calibrated.get(old) == new)
    return Way(calibrated, stated=frozenset(calibrated), taken=taken)


def _best(choices: list[Choice], met: Meetings, labelled: set[str], detected: set[str]) -> Choice:
    partners = _partners(met)
    # Where one object has two numbers, a number that both sides have can be meant for only one.
    differ = any(is_number(a) and is_number(b) and a != b for a, b in partners)
    alike = {a for a, b in partners if a == b}
    one_sided = (labelled & detected) - alike if differ else set()

    def merit(choice: Choice) -> tuple[int, ...]:
        ours, theirs = choice
        agreed = [(a, b) for a, b in partners if choice.agrees_on((a, b))]
        return (
            bool(ours.taken or theirs.taken),
            not (ours.taken & theirs.taken & one_sided) - theirs.stated,
            sum(met[pair] for pair in agreed),
            sum((a in ours.taken) + (b in theirs.taken) for a, b in agreed),
            -sum(bool(way.taken) for way in choice) if differ else 0,
        )

    def plainness(choice: Choice) -> tuple[int, ...]:
        """A side that the user maps has numbers of its own, unless partners show COCO's."""
        return (
            sum(bool(way.taken) for way in choice),
            -sum(bool(way.numbering and (way.taken or way.stated)) for way in choice),
            sum(count for pair, count in met.items() if choice.agrees_on(pair)),
            choice.labels.numbering == choice.detections.numbering,
        )

    most = max(map(merit, choices))
    best = [choice for choice in choices if merit(choice) == most]
    if differ and len({(choice.labels.taken, choice.detections.taken) for choice in best}) > 1:
        raise RecordingError(
            f"the labels and the detections number their classes differently; {SAY_WHOSE}"
        )
    return max(best, key=plainness)


def _partners(met: Meetings) -> list[tuple[str, str]]:
    """The classes of label and detection that each meet the other more often than all the rest."""
    of_label, of_detection = Counter[str](), Counter[str]()
    for (a, b), count in met.items():
        of_label[a] += count
        of_detection[b] += count
    return [(a, b) for (a, b), n in met.items() if 2 * n > max(of_label[a], of_detection[b])]


def _check_partners(choice: Choice, met: Meetings, labelled: set[str], detected: set[str]) -> None:
    """A number is misread if it is taken for one of the other side's classes, and meets another."""
    ours, theirs = choice
    label_names, detection_names = (
        set(map(ours.name_of, labelled)),
        set(map(theirs.name_of, detected)),
    )
    for a, b in _partners(met):
        label, detection = ours.name_of(a), theirs.name_of(b)
        doubts = (
            is_number(a) and a not in ours.stated and label in detection_names,
            is_number(b) and b not in theirs.stated and detection in label_names,
        )
        if label != detection and any(doubts) and met[a, b] >= MIN_MEETINGS:
            raise RecordingError(
                f"the labels of class {a} and the detections of class {b} are the same objects, "
                f"but would be read as {label} and {detection}; {SAY_WHOSE}"
            )


def _classes_that_meet(frames: Sequence[LabelledFrame]) -> Meetings:
    """How often a label of one class and a detection of another are the same box."""
    met = Meetings()
    for frame in frames[:: len(frames) // TRIAL_FRAMES + 1]:
        if frame.detections is not None:
            labels, found = frame.labels.boxes[:TRIAL_BOXES], frame.detections[:TRIAL_BOXES]
            rows, columns = (iou(labels.xyxy[:, None], found.xyxy) > 0.5).nonzero()
            pairs = zip(labels[rows].classes, found[columns].classes, strict=True)
            met.update((canonical(a), canonical(b)) for a, b in pairs)
    return met


def _announce(what: str, way: Way, used: set[str]) -> None:
    if way.numbering:
        reading = ", ".join(f"{n}={way.renamed[n]}" for n in sorted(used & way.renamed.keys()))
        log.warning(
            "Reading the %s' class numbers as %s (%s); see --class-map",
            what,
            way.numbering,
            reading,
        )
