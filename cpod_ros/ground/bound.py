"""The nearest that an object can be. Roads slope and cars pitch, so flat ground is no bound."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cpod_ros.core.boxes import Bools, Floats

NEAREST_M = 0.1  # at the camera itself a wall would have no bearing
MAX_BEARING = math.radians(85)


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

    def __setitem__(self, rows: Bools, others: "GroundBounds") -> None:
        for column, other in zip(vars(self).values(), vars(others).values(), strict=True):
            column[rows] = other

    def moved(self, rows: Bools, distance: Floats) -> "GroundBounds":
        """These rows at another distance, by their bearings; but no further from the heading."""
        ends = wall_ends(distance, self.bearings)
        is_left = self.bearings.sum(axis=1) > 0
        ends[:, 0] = np.where(is_left, np.minimum(ends[:, 0], self.ends[:, 0]), ends[:, 0])
        ends[:, 1] = np.where(is_left, ends[:, 1], np.maximum(ends[:, 1], self.ends[:, 1]))
        return replace(
            self,
            distance=np.where(rows, distance, self.distance),
            ends=np.where(rows[:, None], ends, self.ends),
        )

    def followed_by(self, more: "GroundBounds") -> "GroundBounds":
        columns = zip(vars(self).values(), vars(more).values(), strict=True)
        return GroundBounds(*(np.concatenate(pair) for pair in columns))


def wall_ends(distance: Floats, bearings: Floats) -> Floats:
    return np.asarray(distance[:, None] * np.tan(bearings.clip(-MAX_BEARING, MAX_BEARING)))
