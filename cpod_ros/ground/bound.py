"""The nearest that an object can be. Roads slope and cars pitch, so flat ground is no bound."""

import math
from dataclasses import dataclass

import numpy as np

from cpod_ros.core.boxes import Bools, Floats
from cpod_ros.core.camera import Lens, Mount, reaches_lower_edge

NEAREST_M = 0.1  # at the camera itself a wall would have no bearing
MAX_BEARING = math.radians(85)
BORDER = 0.02  # of the image: a box that ends this near its border may be cut off


@dataclass(frozen=True)
class GroundBounds:
    """Each object lies at least `distance` ahead of the camera, between its two bearings."""

    distance: Floats
    bearings: Floats  # radians from the camera's heading, right then left
    ends: Floats  # of a wall at that distance: metres to the left of the heading, right then left
    # The image shows no lower end. The bound then rests on how near such objects came in the
    # calibration, and does not fall if a vehicle drives on towards this one.
    is_open: Bools

    def __getitem__(self, rows: Bools) -> "GroundBounds":
        return GroundBounds(
            self.distance[rows], self.bearings[rows], self.ends[rows], self.is_open[rows]
        )

    def followed_by(self, more: "GroundBounds") -> "GroundBounds":
        columns = zip(vars(self).values(), vars(more).values(), strict=True)
        return GroundBounds(*(np.concatenate(pair) for pair in columns))


def wall_ends(distance: Floats, bearings: Floats) -> Floats:
    return np.asarray(distance[:, None] * np.tan(bearings.clip(-MAX_BEARING, MAX_BEARING)))


def ends_below_view(xyxy: Floats, lens: Lens, mount: Mount) -> Bools:
    """Such a box stops growing as its object comes nearer."""
    return reaches_lower_edge(xyxy, lens, mount, BORDER * np.tile(lens.size, 2))
