"""`--level encounter`: an object lies inside its safety box in every frame that detects it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cpod_ros.conformal.estimates import Outcomes
from cpod_ros.conformal.evidence import ClassEvidence, Evidence
from cpod_ros.conformal.levels.base import GrowsBoxes, Sampler, Setup
from cpod_ros.conformal.levels.box import BoxLevel
from cpod_ros.conformal.levels.samples import Samples
from cpod_ros.conformal.scores.scales import Scaling
from cpod_ros.core.boxes import Bools, Floats, Ints

MOST_SHORT_DRIVES = 0.1  # the share that may be too short for the promised duration


class EncounterLevel(BoxLevel):
    """An object's score is the worst of its frames' scores at the box level."""

    measure = "share of encounters covered"
    flags, curves = ("combine",), ()
    is_per_encounter = True

    def sample_frames(self, data: ClassEvidence) -> Ints:
        frames = super().sample_frames(data)
        return _worst(data, np.zeros(len(frames)), frames)[1]

    def sampler(self, setup: Setup) -> Sampler:
        of_boxes = super().sampler(setup)

        def samples(data: ClassEvidence) -> list[Samples]:
            (boxes,) = of_boxes(data)
            columns, frame = _worst(data, boxes.columns, boxes.frame)
            return [replace(boxes, columns=columns, frame=frame, owner=None)]

        return samples

    def outcomes(self, data: ClassEvidence, margins: GrowsBoxes) -> dict[str, Outcomes]:
        return {"": _throughout(data, super().outcomes(data, margins)[""])}

    def outcomes_along(
        self, data: ClassEvidence, scaling: Scaling, thresholds: Floats, q: Floats
    ) -> Iterator[Outcomes]:
        for boxes in super().outcomes_along(data, scaling, thresholds, q):
            yield _throughout(data, boxes)

    def claim(self, thing: str) -> str:
        duration = getattr(self.settings, "encounter_ms", 0)  # calibration finds it
        during = f" within {duration / 1e3:g} s of the first" if duration else ""
        return f"{super().claim(thing)} in every frame that detects it{during},"

    def limits(self, match_iou: float) -> list[str]:
        longer = "The later frames of a longer encounter."
        return [*super().limits(match_iou), "The frames that miss the object.", longer]


def _throughout(data: ClassEvidence, boxes: Outcomes) -> Outcomes:
    escaped, frame = _worst(data, 1 - boxes.held, boxes.frame)
    return Outcomes(1 - escaped, frame)


def longest_fair_ms(data: ClassEvidence, needed: int) -> float:
    """How much of an encounter these clips can vouch for, and keep the `needed` units.

    One that its clip cuts short has had fewer chances to fail, so it does not count. Half of the
    objects, and nearly all the drives, have this much of their clip ahead of them.
    """
    evidence, rows = data.whole, data.matched_rows()
    age, room = _age_and_room(evidence, rows)
    room, frame = room[age == 0], evidence.detection_frame[rows][age == 0]
    if not len(room):
        return math.inf
    drive = np.unique(evidence.frames.recording[frame], return_inverse=True)[1]
    of_drives = np.zeros(drive.max() + 1, np.int64)
    np.maximum.at(of_drives, drive, room)
    of_units = np.sort(of_drives if len(of_drives) >= needed else room)
    limits = (
        np.median(room),
        np.sort(of_drives)[int(MOST_SHORT_DRIVES * len(of_drives))],
        of_units[-min(needed, len(of_units))],
    )
    return float(max(math.floor(min(limits) / 1e6), 1))


def _age_and_room(evidence: Evidence, rows: Ints) -> tuple[Ints, Ints]:
    """Nanoseconds from each object's first detection to this one, and to the end of its clip."""
    assert evidence.truth_object is not None
    frames, frame = evidence.frames, evidence.detection_frame[rows]
    own = np.unique(evidence.truth_object[evidence.truth_of[rows]], return_inverse=True)[1]
    first = np.full(own.max(initial=0) + 1, np.iinfo(np.int64).max)
    np.minimum.at(first, own, frames.stamp[frame])
    clips = frames.clips
    end = np.full(clips.max(initial=0) + 1, np.iinfo(np.int64).min)
    np.maximum.at(end, clips, frames.stamp)
    return frames.stamp[frame] - first[own], end[clips[frame]] - first[own]


def _is_promised(evidence: Evidence, rows: Ints) -> Bools:
    if not evidence.encounter_ms:
        return np.ones(len(rows), bool)
    age, room = _age_and_room(evidence, rows)
    return np.asarray((age <= evidence.encounter_ms * 1e6) & (room >= evidence.encounter_ms * 1e6))


def _worst(data: ClassEvidence, values: Floats, frame: Ints) -> tuple[Floats, Ints]:
    """From a row for each pair: each object's highest values, and its first frame."""
    objects, rows = data.whole.truth_object, data.matched_rows()
    assert objects is not None
    counts = _is_promised(data.whole, rows)
    values, frame, own = values[counts], frame[counts], objects[data.whole.truth_of[rows[counts]]]
    _, first, index = np.unique(own, return_index=True, return_inverse=True)
    worst = values[first]
    np.maximum.at(worst, index, values)
    return worst, frame[first]
