"""The camera as it was for one frame."""

import math
from dataclasses import dataclass

import numpy as np

from cpod_ros.core.boxes import Floats, grow, side_lengths
from cpod_ros.core.camera import Lens, Mount, outline_angles, reaches_lower_edge
from cpod_ros.ground.bound import NEAREST_M, GroundBounds, ends_below_view, wall_ends

UNCALIBRATED_MARGIN = 0.2  # of a box's width and height; about what a weak detector's cars need


@dataclass(frozen=True)
class View:
    lens: Lens
    mount: Mount
    assumed_deg: float = 0.0  # of slope and pitch, where none was calibrated
    max_range: float = math.inf

    def bounds(
        self, detected: Floats, safety: Floats, calibrated_deg: Floats | float = math.nan
    ) -> GroundBounds:
        """From the ground alone. `calibrated_deg` is each box's tolerance, or NaN to assume.

        It counts from the detected box, so that it holds for any α of the margins.
        """
        lens, mount = self.lens, self.mount
        steepest, bearings = outline_angles(safety, lens, mount)
        calibrated = outline_angles(detected, lens, mount)[0] + np.radians(calibrated_deg)
        angle = np.where(
            np.isnan(calibrated),
            steepest + math.radians(self.assumed_deg),
            np.fmax(steepest, calibrated),
        )
        # At or above the horizon the ray never meets the ground.
        farthest = math.atan2(mount.height, self.max_range)
        distance = np.maximum(mount.height / np.tan(angle.clip(farthest, np.pi / 2)), NEAREST_M)
        # The detector often ends a near object's box short of the edge. Its safety box does not.
        is_open = ends_below_view(detected, lens, mount) | reaches_lower_edge(
            safety, lens, mount, 1
        )
        return GroundBounds(distance, bearings, wall_ends(distance, bearings), is_open)

    def bounds_without_margins(self, detected: Floats) -> GroundBounds:
        """With no promise."""
        return self.bounds(detected, grow(detected, UNCALIBRATED_MARGIN * side_lengths(detected)))
