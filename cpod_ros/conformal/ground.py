"""The nearest that an object can be. Roads slope and cars pitch, so flat ground is no bound."""

import math
from dataclasses import dataclass

import numpy as np

from cpod_ros.boxes import Floats
from cpod_ros.camera import Lens, Mount, outline_angles
from cpod_ros.conformal.record import Record

SAME_HEIGHT_M, SAME_ANGLE_DEG, SAME_PIXELS = 0.02, 0.1, 1.0


class GroundModel(Record):
    promise: str
    alpha: float
    lens: Lens
    height: float
    pitch: float
    roll: float
    tolerance_deg: dict[str, float]  # by class: added to the detected box's angle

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


@dataclass(frozen=True)
class GroundBounds:
    """Each object lies at least `distance` ahead of the camera, between its two bearings."""

    distance: Floats
    bearings: Floats  # radians from the camera's heading, right then left


def bound(
    detected: Floats,
    safety: Floats,
    lens: Lens,
    mount: Mount,
    calibrated_deg: Floats,
    assumed_deg: float,
    max_range: float,
) -> GroundBounds:
    """`calibrated_deg` is each box's tolerance, or NaN where `assumed_deg` has to do.

    The calibrated one counts from the detected box, so that it holds for any α of the margins.
    """
    steepest, bearings = outline_angles(safety, lens, mount)
    calibrated = outline_angles(detected, lens, mount)[0] + np.radians(calibrated_deg)
    angle = np.where(
        np.isnan(calibrated), steepest + math.radians(assumed_deg), np.fmax(steepest, calibrated)
    )
    # At or above the horizon the ray never meets the ground.
    farthest = math.atan2(mount.height, max_range)
    return GroundBounds(mount.height / np.tan(angle.clip(farthest, np.pi / 2)), bearings)
