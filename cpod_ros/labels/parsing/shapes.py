"""The upright box around a shape. Angles are degrees, clockwise on the screen."""

import math
from collections.abc import Sequence

import numpy as np

Box = tuple[float, float, float, float]
Point = tuple[float, float]


def around(xs: Sequence[float], ys: Sequence[float]) -> Box:
    return min(xs), min(ys), max(xs), max(ys)


def around_points(points: Sequence[Sequence[float]]) -> Box:
    return around([point[0] for point in points], [point[1] for point in points])


def around_boxes(boxes: Sequence[Sequence[float]]) -> Box:
    return around_points([corner for box in boxes for corner in (box[:2], box[2:])])


def centred(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def around_rotated(box: Box, degrees: float, pivot: Point | None = None) -> Box:
    """It turns about its centre, unless a pivot is given."""
    if not degrees:
        return box
    x1, y1, x2, y2 = box
    x0, y0 = pivot or ((x1 + x2) / 2, (y1 + y2) / 2)
    cos, sin = _cos_sin(degrees)
    corners = [(x - x0, y - y0) for x in (x1, x2) for y in (y1, y2)]
    return around_points([(x0 + x * cos - y * sin, y0 + x * sin + y * cos) for x, y in corners])


def around_ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float) -> Box:
    cos, sin = _cos_sin(degrees)
    half_width = math.hypot(radius_x * cos, radius_y * sin)
    half_height = math.hypot(radius_x * sin, radius_y * cos)
    return centred(x, y, 2 * half_width, 2 * half_height)


def around_bezier(points: Sequence[Point]) -> Box:
    """A cubic curve, which stays well inside its two control points."""
    t = np.linspace(0, 1, 101)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return around(*(weights @ np.array(points)).T.tolist())


def _cos_sin(degrees: float) -> tuple[float, float]:
    radians = math.radians(degrees % 360)
    return math.cos(radians), math.sin(radians)
