"""`--level encounter`: an object lies inside its safety box in every frame that detects it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cpod_ros.boxes import Floats, Ints
from cpod_ros.conformal.estimates import Outcomes
from cpod_ros.conformal.evidence import ClassEvidence
from cpod_ros.conformal.levels.base import Sampler, Setup
from cpod_ros.conformal.levels.box import BoxLevel
from cpod_ros.conformal.levels.samples import Samples
from cpod_ros.conformal.scores.scales import Scaling

if TYPE_CHECKING:
    from cpod_ros.conformal.margins import Margins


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

    def outcomes(self, data: ClassEvidence, margins: "Margins") -> dict[str, Outcomes]:
        return {"": _throughout(data, super().outcomes(data, margins)[""])}

    def outcomes_along(
        self, data: ClassEvidence, scaling: Scaling, thresholds: Floats, q: Floats
    ) -> Iterator[Outcomes]:
        for boxes in super().outcomes_along(data, scaling, thresholds, q):
            yield _throughout(data, boxes)

    def claim(self, thing: str) -> str:
        return f"{super().claim(thing)} in every frame that detects it,"

    def limits(self, match_iou: float) -> list[str]:
        longer = "Encounters that last longer than those in the calibration's recordings."
        return [*super().limits(match_iou), "The frames that miss the object.", longer]


def _throughout(data: ClassEvidence, boxes: Outcomes) -> Outcomes:
    escaped, frame = _worst(data, 1 - boxes.held, boxes.frame)
    return Outcomes(1 - escaped, frame)


def _worst(data: ClassEvidence, values: Floats, frame: Ints) -> tuple[Floats, Ints]:
    """From a row for each pair: each object's highest values, and its first frame."""
    objects = data.whole.truth_object
    assert objects is not None
    own = objects[data.whole.truth_of[data.matched_rows()]]
    _, first, index = np.unique(own, return_index=True, return_inverse=True)
    worst = values[first]
    np.maximum.at(worst, index, values)
    return worst, frame[first]
