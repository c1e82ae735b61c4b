"""The camera as it was for one frame."""

import math
from dataclasses import dataclass

import numpy as np

from cpod_ros.core.boxes import Detections, Floats, grow, side_lengths
from cpod_ros.core.camera import Lens, Mount, ends_below_view, outline_angles, reaches_lower_edge
from cpod_ros.core.classes import canonical
from cpod_ros.ground.bound import NEAREST_M, GroundBounds, wall_ends
from cpod_ros.ground.sizes import (
    ANY_SIZE,
    USUAL_SIZES,
    ClassSize,
    Spans,
    nearer_where_hidden,
    size_table,
)
from cpod_ros.ranging.points import Points

UNCALIBRATED_MARGIN = 0.2  # of a box's width and height; about what a weak detector's cars need


@dataclass(frozen=True)
class View:
    lens: Lens
    mount: Mount
    assumed_deg: float = 0.0  # of slope and pitch, where none was calibrated
    max_range: float = math.inf
    depth: Points | None = None  # of a depth image of this moment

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
        farthest = max(math.atan2(mount.height, self.max_range), 1e-9)
        distance = np.maximum(mount.height / np.tan(angle.clip(farthest, np.pi / 2)), NEAREST_M)
        # The detector often ends a near object's box short of the edge. Its safety box does not.
        is_open = ends_below_view(detected, lens, mount) | reaches_lower_edge(
            safety, lens, mount, 1
        )
        return GroundBounds(distance, bearings, wall_ends(distance, bearings), is_open)

    def nearer_where_hidden(
        self, bounds: GroundBounds, found: Detections, unknown: ClassSize | None = None
    ) -> GroundBounds:
        """By each class's usual size, or else by `unknown`."""
        sizes = size_table([USUAL_SIZES.get(canonical(name), unknown) for name in found.classes])
        spans = Spans.of(found.xyxy, self.lens, self.mount)
        return nearer_where_hidden(bounds, spans, sizes, self.mount)

    def bounds_by_assumption(self, found: Detections, safety: Floats) -> GroundBounds:
        """Where no distances were calibrated."""
        return self.nearer_where_hidden(self.bounds(found.xyxy, safety), found, ANY_SIZE)

    def bounds_without_margins(self, found: Detections) -> GroundBounds:
        """With no promise. A box of an unknown class may hang in the air."""
        grown = grow(found.xyxy, UNCALIBRATED_MARGIN * side_lengths(found.xyxy))
        return self.nearer_where_hidden(self.bounds(found.xyxy, grown), found)


def foreseen(found: Detections) -> Floats:
    """The box that the tracker foresees, which grows as its object comes nearer.

    It never shrinks: a wrong speed would soon put a remembered object on the horizon.
    """
    return grow(found.xyxy, found.motion.travel.clip(0)) if found.motion else found.xyxy
