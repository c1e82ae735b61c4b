"""A sweep as the camera sees it, and the points that each box holds."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cpod_ros.core.boxes import Bools, Floats, Ints
from cpod_ros.core.camera import OUTLINE, Lens, Mount, ends_below_view
from cpod_ros.core.transforms import Transforms
from cpod_ros.messages.cdr import Header
from cpod_ros.ranging.sweeps import Reals, Sweep

SAME_MOMENT_NS = 10**7
NEAREST_M, FURTHEST_M = 0.05, 1e5  # so far that a wrong unit still shows
BEYOND_THE_IMAGE = 0.1  # sideways, for each metre ahead
GROUND_M = 0.08  # a point that is so near to the ground's plane is of the ground
FLOOR_REACH, FLOOR_SLOPE = 6, 0.02  # in camera heights; and by which it may fall away
FEWEST_FLOOR_POINTS = 50
FOOT_SHARE = 0.2  # of a box: its lowest part holds ground too, wherever that slopes
STRAY_SHARE, NOISE_SHARE = 0.05, 0.01  # of a box's points, that may lie in front of its object
CORNER_SHARE = 0.9  # of the depth of the bulk: what is nearer than that is a stray
FEWEST_POINTS, FEWEST_RAYS = 4, 2  # in a box: of a cloud or a depth image, and of a scan
# A box's core, the middle half of its width and height, has about a quarter of its points.
LEAST_CORE_SHARE = 0.08


def to_camera(transforms: Transforms, camera: Header, sweep: Header) -> tuple[Floats, bool]:
    """The matrix from a sweep to the camera at the image's stamp, and whether time is in it."""
    if abs(camera.stamp - sweep.stamp) <= SAME_MOMENT_NS:
        return transforms.between(camera.frame_id, sweep.frame_id, camera.stamp), True
    moved = transforms.across_time(camera.frame_id, camera.stamp, sweep.frame_id, sweep.stamp)
    if moved is None:
        return transforms.between(camera.frame_id, sweep.frame_id, camera.stamp), False
    return moved, True


@dataclass(frozen=True)
class Points:
    """Those in front of the camera that are not of the ground."""

    x: Reals  # to the right, for each metre along the axis of the camera, stood upright
    y: Reals  # down, likewise
    ahead: Reals  # metres along the camera's heading
    left: Reals
    is_flat: bool
    lens: Lens
    mount: Mount
    # How far under the ground the floor seems to lie: 0 if it does not, NaN if it does not show.
    sunken_m: float = math.nan

    @classmethod
    def of(cls, sweep: Sweep, matrix: Floats, lens: Lens, mount: Mount) -> "Points":
        """`matrix` takes the sweep to the camera's optical frame."""
        upright, to_level, (least, most) = _geometry(lens, mount)
        moved = (upright @ matrix[:3]).astype(np.float32)
        with np.errstate(all="ignore"):
            # Most of a lidar's points lie beside or behind the camera, so those go first.
            sides = np.array([moved[0] - least * moved[2], most * moved[2] - moved[0]], np.float32)
            inward = sides[:, :3] @ sweep.xyz
            (rows,) = ((inward[0] > -sides[0, 3]) & (inward[1] > -sides[1, 3])).nonzero()
            xyz = sweep.xyz if 2 * len(rows) > len(inward[0]) else sweep.xyz.take(rows, axis=1)
            both = np.concatenate([moved, to_level @ moved])
            table = both[:, :3] @ xyz
            table += both[:, 3:]
            x, y, z, ahead, left, up = table
            kept = (z > NEAREST_M) & (z < FURTHEST_M) & (ahead > NEAREST_M)
            sunken_m = math.nan
            if not sweep.is_flat:
                up += np.float32(mount.height)
                is_near = kept & (ahead < FLOOR_REACH * mount.height) & (up < 2 * GROUND_M)
                sunken_m = _sunken(up[is_near], ahead[is_near])
                kept &= np.abs(up) > GROUND_M
            x, y, z, ahead, left = (row[kept] for row in (x, y, z, ahead, left))
            return cls(x / z, y / z, ahead, left, sweep.is_flat, lens, mount, sunken_m)

    def windows(self, xyxy: Floats) -> Floats:
        """For each box, the least and the most x and y at which to seek its object."""
        outline = self.lens.outline(xyxy) @ _geometry(self.lens, self.mount)[0][:2].T
        windows = np.concatenate([outline.min(axis=1), outline.max(axis=1)], axis=1)
        is_cut_off, tall = (
            ends_below_view(xyxy, self.lens, self.mount),
            windows[:, 3] - windows[:, 1],
        )
        if self.is_flat:  # it may pass at the ankles, or below the image
            windows[:, 3] += np.where(is_cut_off, np.inf, 0.05 * tall)
        else:
            windows[:, 3] -= np.where(is_cut_off, 0, FOOT_SHARE * tall)
        return windows

    def pixels(self) -> Floats:
        upright = np.column_stack([self.x, self.y, np.ones(len(self.x))])
        return self.lens.pixels(upright @ _geometry(self.lens, self.mount)[0])

    def within(self, window: list[float]) -> Ints:
        x1, y1, x2, y2 = window
        (rows,) = ((self.x >= x1) & (self.x <= x2)).nonzero()
        y = self.y[rows]
        return rows[(y >= y1) & (y <= y2)]

    @property
    def fewest(self) -> int:
        """That a box must hold to be placed by them."""
        return FEWEST_RAYS if self.is_flat else FEWEST_POINTS

    def are_enough(self, rows: Ints) -> bool:
        return len(rows) >= self.fewest

    def are_hollow(self, rows: Ints, window: list[float]) -> bool:
        """Around an object that gives no echo, a box still holds what is behind it."""
        x1, y1, x2, y2 = window
        if self.is_flat:
            return False
        is_core: Bools = np.abs(self.x[rows] - (x1 + x2) / 2) < (x2 - x1) / 4
        is_core &= np.abs(self.y[rows] - (y1 + y2) / 2) < (y2 - y1) / 4
        return bool(np.count_nonzero(is_core) < LEAST_CORE_SHARE * len(rows))

    def nearest_in(self, xyxy: Floats) -> Floats:
        """How far ahead the nearest part of each box's object is; NaN for too few points."""
        found = np.full(len(xyxy), np.nan)
        for box, window in enumerate(self.windows(xyxy).tolist()):
            if self.are_enough(rows := self.within(window)) and not self.are_hollow(rows, window):
                found[box] = nearest_of(np.sort(self.ahead[rows]))
        return found


def _sunken(height: Reals, ahead: Reals) -> float:
    """Of the low points near the camera. A wrong scale or a wrong height shows in the floor."""
    if len(height) < FEWEST_FLOOR_POINTS:
        return math.nan
    is_under = height < -GROUND_M - FLOOR_SLOPE * ahead
    is_sunken = np.count_nonzero(is_under) > len(height) / 2
    return -float(np.median(height[is_under])) if is_sunken else 0.0


def nearest_of(ordered: Reals) -> float:
    """Of a box's depths. Strays in front do not count, but the tip of a corner does."""
    bulk = ordered[int(STRAY_SHARE * len(ordered))]
    start = int(ordered.searchsorted(CORNER_SHARE * bulk))
    return float(ordered[start + int(NOISE_SHARE * len(ordered))])


@lru_cache(maxsize=64)
def _geometry(lens: Lens, mount: Mount) -> tuple[Floats, Reals, tuple[float, float]]:
    """From the optical frame to the upright one; from there to level axes; and x in view."""
    quarter = np.radians(90 * round(mount.roll / 90))
    cos, sin = np.cos(quarter).round(), np.sin(quarter).round()
    upright = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    x = lens.rays(OUTLINE * lens.size) @ upright[0]
    in_view = float(x.min()) - BEYOND_THE_IMAGE, float(x.max()) + BEYOND_THE_IMAGE
    return upright, mount.levelled(upright).T.astype(np.float32), in_view
