"""Estimate where an object stands, from its box's size and from where that meets the ground.

No promise rests on these constants: calibration measures whatever error they leave. They only make
bounds tight, and were chosen on the cars of KITTI's drives 0000 to 0013 and of the demo's street.
"""

import math
from dataclasses import dataclass

import numpy as np

from cpod_ros.conformal.wording import range_names
from cpod_ros.core.boxes import Detections, Floats, Ints
from cpod_ros.core.camera import Lens, Mount, outline_rays
from cpod_ros.core.positions import Positions
from cpod_ros.ground.sizes import ClassSize, Spans, cut_off
from cpod_ros.ground.view import foreseen
from cpod_ros.promises.distance.allowances import CUT_OFFS, Ranges

HEIGHT_SPREAD, PITCH_SPREAD = 0.1, math.radians(2)  # they decide the weights of the two cues
MAX_SLOPE = math.radians(1.5)
# A box that is this much too wide for its distance is taken for a rather narrow object, hidden.
SURELY_HIDDEN, NARROW_SHARE = 1.1, 0.7
CORNER_SHARE = 0.55  # what passes the camera's corner is about this much nearer than it looks
# Of something that leaves the view at the side, a narrow box shows only the far end. That looks
# further aside than it is, and would otherwise set the allowance for every parked car.
SLIVER_ASPECT, SLIVER_SHARE = 0.25, 0.7


@dataclass(frozen=True)
class DepthCues:
    depth: Floats
    side: Floats  # 1 for a box to the left of the camera's heading, else -1
    clearance: Floats  # from that heading, towards its side, to the box's near edge
    most_clearance: Floats  # were all of it as far away as it looks
    cut_off: Ints  # its place in CUT_OFFS, or -1 for a box in full view

    def groups(self, edges: list[float]) -> Ints:
        """Numbered as `group_names` lists them."""
        band = np.searchsorted(edges, self.depth, "right")
        return np.where(self.cut_off < 0, band, len(edges) + 1 + self.cut_off)


def group_names(edges: list[float]) -> list[str]:
    return [*range_names(edges), *(f"cut off at the {where}" for where in CUT_OFFS)]


def cues_of(
    found: Detections,
    lens: Lens,
    mount: Mount,
    typical_height: float,
    sliver_share: float = 1.0,
    size: ClassSize | None = None,
) -> DepthCues:
    xyxy = foreseen(found)
    ahead, left, up = outline_rays(xyxy, lens, mount)
    down, sideways = np.array([-up, left]) / np.maximum(ahead, 1e-3)
    # Both cues give 1 / depth. Pitch spoils that of the ground, and the more so the further it is.
    by_height = np.maximum(np.ptp(down, axis=1), 1e-4) / typical_height
    by_ground = down.max(axis=1) / mount.height
    weight = 1 / (1 + (PITCH_SPREAD / mount.height / (HEIGHT_SPREAD * by_height)) ** 2)
    nearness = np.maximum(by_height + weight * (by_ground - by_height), by_height / 2)

    # Someone who crouches or lies looks far by their height, but no road is that steep.
    nearness = np.maximum(nearness, by_ground - MAX_SLOPE / mount.height)

    # Hidden feet put both cues too far. A person's width still tells; a car's depends on its angle.
    if size and size.width < size.height:
        now = Spans.of(found.xyxy, lens, mount)  # the foreseen box is wider for a step aside
        by_width = now.wide / now.tall * np.ptp(down, axis=1) / size.width
        is_hidden = by_width > SURELY_HIDDEN * nearness
        nearness = np.where(is_hidden, by_width / NARROW_SHARE, np.maximum(nearness, by_width))

    is_cut = cut_off(xyxy, lens, mount)
    # A box that has lost some of its height looks further away than it is.
    nearness = np.where(is_cut[:, 1], np.maximum(nearness, by_ground), nearness)
    depth = np.where(is_cut.all(axis=1), CORNER_SHARE, 1) / nearness
    side = np.where(sideways.min(axis=1) + sideways.max(axis=1) > 0, 1.0, -1.0)
    near_edge = (sideways * side[:, None]).min(axis=1)
    where = is_cut @ np.array([1, 2]) - 1
    is_narrow = np.ptp(sideways, axis=1) < SLIVER_ASPECT * np.ptp(down, axis=1)
    is_sliver = is_narrow & (where == CUT_OFFS.index("side"))
    clearance = near_edge * depth * np.where(is_sliver, sliver_share, 1)
    return DepthCues(depth, side, clearance, near_edge / nearness, where)


def cues_for(found: Detections, lens: Lens, mount: Mount, ranges: Ranges) -> DepthCues:
    """As calibration estimated them."""
    return cues_of(found, lens, mount, ranges.typical_height, ranges.sliver_share, ranges.size)


def labelled(positions: Positions, side: Floats) -> tuple[Floats, Floats]:
    """The true depth, and the true clearance towards `side`. NaN where the labels lack it."""
    is_known, left, half_width = positions.depth > 0, -positions.xyz[:, 0], positions.half_width
    clearance = np.where(is_known & (half_width > 0), left * side - half_width, np.nan)
    return np.where(is_known, positions.depth, np.nan), clearance
