"""Walls as points, for Nav2's collision monitor and costmaps. Rows are x, y and z."""

import numpy as np

from cpod_ros.core.boxes import Floats
from cpod_ros.ground.walls import Walls

HEIGHT_M, SPACING_M = 0.3, 0.05
DENSE_M = 10.0  # of a wider wall, only so much on each side of its nearest point is that dense
# The monitor takes a few points for noise: up to 3 by default, and 5 as Nav2's bringup sets it.
COPIES = 6
BLOCKED_TO_M = 5.0
CLEARING_RAYS = 3600  # they miss no cell of 5 cm within 10 m


def wall_points(walls: Walls) -> Floats:
    """Wherever a wall reaches into a zone, enough of them lie in it."""
    places = [np.empty((0, 2))]
    for (right, left), nearest in zip(walls.ends, walls.nearest_to(0, 0), strict=True):
        width, middle = np.linalg.norm(left - right), np.linalg.norm(nearest - right)
        along = _spaced(0, float(width))
        if width > 2 * DENSE_M:
            near = _spaced(float(middle) - DENSE_M, float(middle) + DENSE_M)
            along = np.union1d(along, near.clip(0, width))
        places.append(right + np.outer(along / (width or 1), left - right))
    return _raised(np.concatenate(places).repeat(COPIES, axis=0))


def blocked_points() -> Floats:
    """They stand for unseen ground, and reach a stop zone whatever the vehicle's size."""
    radii = np.geomspace(SPACING_M, BLOCKED_TO_M, 32)
    return _raised(np.concatenate([_circle(radius, 72) for radius in radii]))


def clearing_points(radius: float) -> Floats:
    """A costmap forgets a mark only where a ray crosses it, and an empty cloud has no rays."""
    return _raised(_circle(radius, CLEARING_RAYS))


def _spaced(start: float, end: float) -> Floats:
    return np.linspace(start, end, int(min(end - start, 2 * DENSE_M) / SPACING_M) + 2)


def _circle(radius: float, count: int) -> Floats:
    bearings = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([radius * np.cos(bearings), radius * np.sin(bearings)])


def _raised(places: Floats) -> Floats:
    return np.column_stack([places, np.full(len(places), HEIGHT_M)])
