"""The nearest that an object can be. Roads slope and cars pitch, so flat ground is no bound."""

import math
from dataclasses import dataclass

import numpy as np

from cpod_ros.boxes import Floats
from cpod_ros.camera import Lens, Mount, outline_angles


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
