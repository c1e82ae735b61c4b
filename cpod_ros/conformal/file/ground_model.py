"""What a margins file holds for the distance bound."""

from typing import Literal

import numpy as np
from pydantic import Field, model_validator

from cpod_ros.camera import Lens, Mount
from cpod_ros.record import Record

CutOff = Literal["side", "top or bottom", "corner"]  # where the image cuts a box off
SAME_HEIGHT_M, SAME_ANGLE_DEG, SAME_PIXELS = 0.02, 0.1, 1.0


class Allowance(Record):
    """What turns the estimates for one group of boxes into bounds."""

    share: float = Field(gt=0)  # of the estimated depth
    inward_m: float | None  # to take off the estimated clearance to the side, if that was labelled
    by_a_weaker_unit: bool = False  # than the promise names, which makes it approximate
    lacks_confidence: bool = False  # the promise has one, but these labels were too few for it


class Ranges(Record):
    """One class's allowances. Each is calibrated, and promised, by itself."""

    typical_height: float = Field(gt=0)
    edges: list[float]  # metres of estimated depth between the bands
    bands: list[Allowance | None]  # None where the labels were too few
    cut_off: dict[CutOff, Allowance]

    @model_validator(mode="after")
    def _check_bands(self) -> "Ranges":
        if len(self.bands) != len(self.edges) + 1:
            raise ValueError("each range band needs one allowance")
        return self


class GroundModel(Record):
    promise: str
    alpha: float
    confidence: float | None = None
    lens: Lens
    height: float
    pitch: float
    roll: float
    tolerance_deg: dict[str, float]  # by class: added to the detected box's angle
    ranges: dict[str, Ranges] = Field(default_factory=dict)  # by class; these go before the angle

    @property
    def mount(self) -> Mount:
        return Mount(self.height, self.pitch, self.roll)

    def fits(self, lens: Lens, mount: Mount) -> bool:
        """Whether this is the camera that the tolerance was calibrated for."""
        ours, theirs = (
            np.array([*each.size, *each.focal, *each.centre]) for each in (self.lens, lens)
        )
        return (
            bool(np.abs(ours - theirs).max() <= SAME_PIXELS)
            and np.round(self.lens.distortion, 3).tolist() == np.round(lens.distortion, 3).tolist()
            and abs(mount.height - self.height) <= SAME_HEIGHT_M
            and max(abs(mount.pitch - self.pitch), abs(mount.roll - self.roll)) <= SAME_ANGLE_DEG
        )
