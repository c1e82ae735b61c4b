"""Labels' positions from a range sensor's points. In doubt there is none, never a far one."""

from dataclasses import dataclass

import numpy as np

from cpod_ros.core.boxes import Bools, Detections, Floats, Ints, overlap
from cpod_ros.core.classes import IGNORE, canonical
from cpod_ros.core.positions import Positions
from cpod_ros.ground.sizes import (
    ANY_SIZE,
    HEIGHT,
    NARROWEST,
    SLOPE,
    USUAL_SIZES,
    VISIBLE_SHARE,
    WIDTH,
    Spans,
    size_table,
)
from cpod_ros.ranging.points import Points, nearest_of

TOO_FEW = "with too few points"
BEHIND = "whose points all lie behind them"
SENSOR_ERROR = 0.015  # of a measured distance, with its transform's
OVERHANG_M = 0.1  # by which a body is nearer than the shins that a scan sees
NEAR_THE_ESTIMATE = (0.7, 1.3)  # times the distance that the camera alone gives
SLIVER_SHARE = 0.08  # of a box's width, at each side
# Times the distance by a label's width: below its likely one, its legs are hidden; and what hides
# them is no nearer.
TOO_WIDE, JUST_IN_FRONT = 0.9, 0.5
POST_SHARE = 0.3  # of the points up to there
LONGEST_M = 6.0  # that an object is taken to reach back, if its class is wider still
GAP_M, GAP_SHARE = 0.3, 0.02  # in depth, between two objects
BESIDE_SHARE = 0.25  # of a box's width: the strip outside it that shows its background
SAME_SURFACE_M, SAME_SURFACE_SHARE = 0.08, 0.015
STEEPEST_SURFACE = 3.0  # metres back for each metre across
GROUND_PLAY_M = 0.1  # by which a foot may seem to be under the ground
LOOSE_LABEL = np.array([1, 1.1, 1, 2, 1])  # times the sizes: a label may be drawn around more
LEAST_OWN_SHARE = 0.1  # of a box's points must be left without those of the labels in front


@dataclass(frozen=True)
class Placed:
    """One frame's labels."""

    positions: Positions
    causes: list[str]  # of each that has no position; empty for the rest
    nearest: Floats  # of the points in each box, whether or not they are its object's
    counts: Ints  # of those points
    spans: Spans


def place(labels: Detections, points: Points) -> Placed:
    mount, names = points.mount, [canonical(name) for name in labels.classes]
    spans, windows = Spans.of(labels.xyxy, points.lens, mount), points.windows(labels.xyxy)
    sizes = size_table([USUAL_SIZES.get(name, ANY_SIZE) for name in names])
    furthest = np.minimum(
        spans.furthest(sizes * LOOSE_LABEL, mount),
        (mount.height + GROUND_PLAY_M) / np.maximum(spans.foot - SLOPE, 1e-6),
    )
    by_height, by_ground = (
        sizes[:, HEIGHT] / spans.tall,
        mount.height / np.maximum(spans.foot, 1e-6),
    )
    likely = np.minimum(by_height, by_ground)  # where the camera alone would put each
    # Any nearer, it would be too narrow and too short for its class, and would hang in the air.
    least = np.minimum(sizes[:, NARROWEST] / spans.wide, VISIBLE_SHARE * by_height)
    least = np.minimum(least, mount.height / np.maximum(spans.foot + SLOPE, 1e-6))
    least[spans.is_cut_at_a_side | spans.is_cut_in_height] = 0
    by_width = sizes[:, WIDTH] / spans.wide
    may_be_hidden = by_width < TOO_WIDE * likely
    overlaps = overlap(labels.xyxy[:, None], labels.xyxy) > 0
    table, nearest = np.zeros((len(labels), 4)), np.full(len(labels), np.nan)
    causes, counts = [""] * len(labels), np.zeros(len(labels), np.int64)
    in_front: dict[int, _Box] = {}
    for label in np.argsort(-spans.foot, kind="stable").tolist():
        if names[label] == IGNORE:
            continue
        window, length = windows[label].tolist(), min(sizes[label, WIDTH], LONGEST_M)
        box = _Box(points, window, length)
        if points.is_flat and may_be_hidden[label] and not points.are_enough(box.rows):
            # A scan hits what hides the legs. To leave such labels out would flatter the bound.
            box = _Box(points, [*window[:3], np.inf], length)
            least[label] = max(least[label], JUST_IN_FRONT * by_width[label])
        if points.are_enough(box.rows):
            nearest[label], counts[label] = box.nearest, len(box.rows)
            box.leave_out_sliver()
            box.leave_out_nearer_than(least[label])
        if not points.are_enough(box.rows):
            causes[label] = TOO_FEW
            continue
        # Black paint leaves only a car's outline, which will do if its height bears it out.
        distance, expected = box.nearest, by_height if names[label] in USUAL_SIZES else by_ground
        is_hollow = distance > 1.1 * expected[label] and points.are_hollow(box.rows, box.window)
        is_surface = distance > 0.8 * likely[label] and box.is_part_of_a_surface()
        if distance > furthest[label] or is_surface or (is_hollow and not box.stands_out()):
            causes[label] = BEHIND
            continue
        occluders = [other for each, other in in_front.items() if overlaps[label, each]]
        box.leave_out(occluders, furthest[label])
        box.leave_out_posts(likely[label])
        # Behind something else, its own nearest part may be hidden.
        distance = max(distance, min(box.nearest, likely[label]))
        distance -= max(SENSOR_ERROR * distance, min(OVERHANG_M * points.is_flat, distance / 2))
        right, left = box.extent(distance, spans.right[label], spans.left[label])
        table[label] = -(left + right) / 2, mount.height, distance, (left - right) / 2
        in_front[label] = box
    return Placed(Positions(table), causes, nearest, counts, spans)


class _Box:
    """The points in one label, from near to far."""

    def __init__(self, points: Points, window: list[float], length: float) -> None:
        """Points that are over `length` behind its nearest one are not taken for its object's."""
        self._points, self.window, self._length = points, window, length
        x1, y1, x2, y2 = window
        strip = BESIDE_SHARE * (x2 - x1)
        around = points.within([x1 - strip, y1, x2 + strip, y2])
        around = around[points.ahead[around].argsort()]
        is_left, is_right = points.x[around] < x1, points.x[around] > x2
        sides = around[is_left], around[is_right]
        self._beside = [float(points.ahead[rows[len(rows) // 2]]) for rows in sides if len(rows)]
        self._keep(around[~(is_left | is_right)])

    def _keep(self, rows: Ints) -> None:
        self.rows, self._ahead = rows, self._points.ahead[rows]
        self.nearest = nearest_of(self._ahead) if len(rows) else np.nan

    @property
    def _play(self) -> float:
        return SAME_SURFACE_M + SAME_SURFACE_SHARE * self.nearest

    def stands_out(self) -> bool:
        return bool(self._beside) and self.nearest < min(self._beside) - self._play

    def is_part_of_a_surface(self) -> bool:
        """Such as the wall that a scan sees between two legs."""
        if len(self._beside) < 2 or self.stands_out():
            return False
        (left, right), width = self._beside, (self.window[2] - self.window[0]) * self.nearest
        runs_through = abs(self._ahead[len(self.rows) // 2] - (left + right) / 2) < self._play
        return bool(runs_through and abs(left - right) < STEEPEST_SURFACE * width)

    def _own(self) -> slice:
        """The surface that starts at its nearest point, up to the first gap."""
        start, end = self._ahead.searchsorted([self.nearest, self.nearest + self._length]).tolist()
        steps = self._ahead[start + 1 : end] - self._ahead[start : end - 1]
        (gaps,) = np.nonzero(steps > GAP_M + GAP_SHARE * self.nearest)
        return slice(start, start + gaps[0] + 1 if len(gaps) else end)

    def holds(self, rows: Ints) -> Bools:
        """Whether each of these points is of its object."""
        points, (x1, y1, x2, _) = self._points, self.window
        x, is_near = points.x[rows], points.ahead[rows] <= self.nearest + self._length
        return np.asarray(is_near & (x >= x1) & (x <= x2) & (points.y[rows] >= y1))

    def leave_out_sliver(self) -> None:
        """Of something beside it and nearer, which reaches just into the box."""
        if not self._beside or min(self._beside) > self.nearest + self._play:
            return
        (x1, _, x2, _), x = self.window, self._points.x[self.rows]
        inner = self.rows[np.abs(x - (x1 + x2) / 2) < (0.5 - SLIVER_SHARE) * (x2 - x1)]
        if not self._points.is_flat and self._points.are_enough(inner):
            step = nearest_of(self._points.ahead[inner]) - self.nearest
            self._keep(inner if step > GAP_M + GAP_SHARE * self.nearest else self.rows)

    def leave_out_nearer_than(self, least: float) -> None:
        if self._ahead[0] < least:
            self._keep(self.rows[self._ahead >= least])

    def leave_out(self, occluders: list["_Box"], furthest: float) -> None:
        """Unless too few points would be left, or only those of the background."""
        if not occluders:
            return
        rest = self.rows[~np.any([other.holds(self.rows) for other in occluders], axis=0)]
        has_own = self._points.are_enough(rest) and len(rest) >= LEAST_OWN_SHARE * len(self.rows)
        if has_own and nearest_of(self._points.ahead[rest]) <= furthest:
            self._keep(rest)

    def leave_out_posts(self, likely: float) -> None:
        """A few points well in front of many, which are where the object is likely to be."""
        start, end = self._ahead.searchsorted(np.multiply(NEAR_THE_ESTIMATE, likely)).tolist()
        if 0 < start <= POST_SHARE * end and self._points.are_enough(self.rows[start:end]):
            is_apart = self._ahead[start] - self._ahead[start - 1] > GAP_M
            self._keep(self.rows[start:] if is_apart else self.rows)

    def extent(self, distance: float, right: float, left: float) -> tuple[float, float]:
        """Its object's ends, in metres to the left. `right` and `left` are its box's bearings.

        A sensor may miss an object's ends, so each is carried on to the side of the box.
        """
        own = self._own()
        ahead, aside = self._ahead[own], self._points.left[self.rows[own]]
        bearing, scale = aside / ahead, distance / self.nearest
        return (
            scale * float(min(right * ahead[bearing.argmin()], aside.min())),
            scale * float(max(left * ahead[bearing.argmax()], aside.max())),
        )
