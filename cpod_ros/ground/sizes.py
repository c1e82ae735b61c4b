"""How large a class's objects are, and what that says of a box whose feet do not show."""

import math
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from cpod_ros.core.boxes import Bools, Floats
from cpod_ros.core.camera import BORDER, Lens, Mount, outline_rays
from cpod_ros.ground.bound import NEAREST_M, GroundBounds, wall_ends
from cpod_ros.support.record import Record

SLOPE = math.tan(math.radians(3))  # by which the ground and the camera's pitch may be off
VISIBLE_SHARE = 0.5  # of its height, that a partly hidden object is taken to show


class ClassSize(Record):
    """In metres, as a box at the object's nearest point measures them."""

    height: float = Field(gt=0)  # the usual one
    tallest: float = Field(gt=0)
    narrowest: float = Field(gt=0)
    widest: float = Field(gt=0)
    width: float = Field(gt=0)  # a usual one's, from its broad side


def _size(*metres: float) -> ClassSize:
    return ClassSize(**dict(zip(ClassSize.model_fields, metres, strict=True)))


# For as long as no calibration has learned better ones.
USUAL_SIZES = {
    "person": _size(1.7, 2.3, 0.3, 1.2, 0.65),
    "cyclist": _size(1.7, 2.4, 0.4, 2.4, 1.8),
    "bicycle": _size(1.1, 2.4, 0.3, 2.4, 1.8),
    "motorcycle": _size(1.2, 2.4, 0.5, 3.0, 2.2),
    "forklift": _size(2.1, 7.0, 0.8, 6.0, 3.5),
    "car": _size(1.5, 2.8, 1.3, 7.0, 4.5),
    "van": _size(2.1, 3.5, 1.5, 8.0, 5.5),
    "truck": _size(3.0, 5.0, 1.6, 22.0, 12.0),
    "bus": _size(3.2, 5.0, 2.0, 22.0, 12.0),
}
ANY_SIZE = _size(1.5, 1000.0, 0.3, 22.0, 22.0)
HEIGHT, TALLEST, NARROWEST, WIDEST, WIDTH = range(5)  # the columns of a table of sizes


@dataclass(frozen=True)
class Spans:
    """What each box spans, in metres for each metre ahead."""

    right: Floats  # of its sides, to the left of the camera's heading
    left: Floats
    top: Floats  # above the horizon
    foot: Floats  # below it
    is_cut_at_a_side: Bools
    is_cut_in_height: Bools

    @classmethod
    def of(cls, xyxy: Floats, lens: Lens, mount: Mount) -> "Spans":
        ahead, left, up = outline_rays(xyxy, lens, mount)
        sideways, rise = np.array([left, up]) / np.maximum(ahead, 1e-3)
        sides = sideways.min(axis=1), sideways.max(axis=1), rise.max(axis=1), -rise.min(axis=1)
        return cls(*sides, *cut_off(xyxy, lens, mount).T)

    @property
    def wide(self) -> Floats:
        return np.maximum(self.left - self.right, 1e-4)

    @property
    def tall(self) -> Floats:
        return np.maximum(self.top + self.foot, 1e-4)

    def furthest(self, sizes: Floats, mount: Mount) -> Floats:
        """Beyond it, each box's object would be larger than any of its class."""
        tallest, widest = sizes[:, TALLEST], sizes[:, WIDEST]
        by_top = (tallest - mount.height).clip(0) / np.maximum(self.top - SLOPE, 1e-9)
        by_top = np.where((self.top > SLOPE) & (tallest > mount.height), by_top, np.inf)
        return np.asarray(np.min([widest / self.wide, tallest / self.tall, by_top], axis=0))

    def least_by_width(self, sizes: Floats) -> Floats:
        """A near object's box is as wide as its middle, which lies behind its nearest point."""
        narrowest = sizes[:, NARROWEST]
        return np.asarray(narrowest / self.wide - narrowest / 2)


def cut_off(xyxy: Floats, lens: Lens, mount: Mount) -> Bools:
    """For each box, whether the image may cut it off at a side, and at its top or its foot."""
    size = np.array(lens.size)
    is_cut = (xyxy[:, :2] <= BORDER * size) | (xyxy[:, 2:] >= (1 - BORDER) * size)
    return np.asarray(is_cut[:, ::-1] if mount.lies_on_its_side else is_cut)


def size_table(sizes: list[ClassSize | None]) -> Floats:
    """A row for each; NaN where there is none."""
    rows = [tuple(vars(size).values()) if size else (np.nan,) * 5 for size in sizes]
    return np.array(rows, float).reshape(-1, 5)


def nearer_where_hidden(
    bounds: GroundBounds, spans: Spans, sizes: Floats, mount: Mount
) -> GroundBounds:
    """A box may have lost its feet behind something, so its width is a cue too.

    If it is too large for its class at that distance, it surely has. Its object is then put where
    the smallest of the class would fill it.
    """
    by_height = VISIBLE_SHARE * sizes[:, HEIGHT] / spans.tall
    least = np.minimum(spans.least_by_width(sizes), by_height)
    is_hidden = bounds.distance > spans.furthest(sizes, mount)
    by_size = np.where(is_hidden, least, sizes[:, WIDTH] / spans.wide).clip(NEAREST_M)
    is_nearer = by_size < bounds.distance
    return bounds.moved(is_nearer, by_size) if is_nearer.any() else bounds


def walls_below_view(
    bounds: GroundBounds, spans: Spans, sizes: Floats, mount: Mount
) -> GroundBounds:
    """A box that reaches the image's lower edge still widens as its object comes nearer.

    That object is also nearer than where the box's lowest row meets the ground.
    """
    is_whole_width = bounds.is_open & ~spans.is_cut_at_a_side & np.isfinite(sizes[:, NARROWEST])
    by_ground = mount.height / np.maximum(spans.foot + SLOPE, 1e-3)
    least = np.minimum(spans.least_by_width(sizes), by_ground).clip(NEAREST_M)
    distance = np.where(is_whole_width, least, bounds.distance)
    ends = np.where(is_whole_width[:, None], wall_ends(distance, bounds.bearings), bounds.ends)
    return replace(bounds, distance=distance, ends=ends, is_open=bounds.is_open & ~is_whole_width)
