"""Whether a sensor's points fit the labels. A wrong unit or mount would give wrong positions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cpod_ros.core.boxes import Detections, Floats
from cpod_ros.core.classes import IGNORE, canonical
from cpod_ros.dataset.positions.from_points import BEHIND, NEAR_THE_ESTIMATE, Placed
from cpod_ros.ground.sizes import HEIGHT, NARROWEST, SLOPE, USUAL_SIZES, WIDTH, Spans, size_table
from cpod_ros.ranging.points import Points

FEWEST_LABELS, FEWEST_POINTS = 5, 6  # to judge by
SAME_UNIT = (0.3, 1.8)  # of the camera's estimate. Things in front make points nearer
RATIO_FRAMES = 1000
ONE_FACTOR = 2.0  # between the quartiles, if a wrong unit is the cause
MOST_BEHIND = 0.5  # of the labels
TRIAL_FRAMES, TRIAL_POINTS, TRIAL_LABELS = 32, 10_000, 6
TURNS_DEG = (2, 4, 6, 9, 13, 18)
# A label fits fully if this share of its points is where it should be. Of a person, a scan hits
# only the legs.
FULL_FIT, FULL_FIT_OF_A_SCAN = 0.3, 0.15
CLEARLY_BETTER, SURELY_BETTER = 0.12, 3.0  # in the mean fit; and in its standard errors
LEAST_FIT, LEAST_FIT_OF_A_SCAN = 0.6, 0.4


@dataclass(frozen=True)
class _Trial:
    points: Points
    windows: Floats
    estimates: Floats  # of each label: by its height, by the ground and by its width


class Agreement:
    """Gathered over all the bags, since one short clip may show only one hidden object."""

    def __init__(self) -> None:
        self._ratios: list[Floats] = []
        self._floors: list[float] = []
        self._labels = self._judged = self._behind = self._placed = self._frames = 0
        self._trials: list[_Trial] = []
        self._rng = np.random.default_rng(0)

    def see(self, labels: Detections, points: Points, placed: Placed) -> None:
        is_judged = placed.counts >= FEWEST_POINTS
        self._labels += sum(canonical(name) != IGNORE for name in labels.classes)
        self._placed += int(np.count_nonzero(placed.positions.depth))
        self._judged += int(np.count_nonzero(is_judged))
        self._behind += sum(placed.causes[row] == BEHIND for row in np.flatnonzero(is_judged))
        by_size, by_ground, by_width = _estimates(labels, placed.spans, points.mount.height)
        if np.isfinite(points.sunken_m):
            self._floors.append(points.sunken_m)
        if len(self._ratios) < RATIO_FRAMES:
            roughly = np.where(np.isnan(by_size), by_width, by_size)
            self._ratios.append((placed.nearest / [roughly, by_ground]).T)
        self._keep_some(points, labels, np.column_stack([by_size, by_ground, by_width]))

    def why_not(self, is_depth: bool) -> str:
        ratios = np.concatenate([np.empty((0, 2)), *self._ratios])
        ratios = np.log(ratios[np.isfinite(ratios).any(axis=1)])
        if len(ratios) >= FEWEST_LABELS:
            closer = ratios[np.arange(len(ratios)), np.nanargmin(np.abs(ratios), axis=1)]
            low, middle, high = np.exp(np.quantile(closer, [0.25, 0.5, 0.75]))
            if not SAME_UNIT[0] < middle < SAME_UNIT[1] and (is_depth or high < ONE_FACTOR * low):
                units = (
                    "16UC1 must be millimetres, and 32FC1 metres"
                    if is_depth
                    else "they must be metres"
                )
                return (
                    f"its points are {middle:.3g} times as far as the labels' sizes allow, so "
                    f"they are in another unit ({units}) or from another mount"
                )
        if len(self._floors) >= FEWEST_LABELS and (sunken := np.quantile(self._floors, 0.25)):
            return (
                f"its points put the floor {sunken:.2f} m under the ground. So they are too far, "
                "or a transform or the camera's height is wrong, or see --ground-frame"
            )
        mount = "its points do not fit the labels, so its transform or its clock looks wrong"
        if misfit := self._misfit():
            return f"{mount}: {misfit}"
        if self._labels and not self._placed:
            return f"{mount}, or it sees other things: none of the {self._labels} has a position"
        if self._judged >= FEWEST_LABELS and self._behind > MOST_BEHIND * self._judged:
            return f"{mount}: {self._behind} of {self._judged} hold only what is behind them"
        return ""

    def _keep_some(self, points: Points, labels: Detections, estimates: Floats) -> None:
        """An even sample of the frames, however many come."""
        if not len(rows := np.flatnonzero(np.isfinite(estimates[:, :2]).any(axis=1))):
            return
        self._frames += 1
        if (slot := self._rng.integers(self._frames)) >= TRIAL_FRAMES:
            return
        rows = self._rng.permutation(rows)[:TRIAL_LABELS]
        kept = self._rng.random(len(points.x)) * len(points.x) < TRIAL_POINTS
        few = {name: getattr(points, name)[kept] for name in ("x", "y", "ahead", "left")}
        trial = _Trial(replace(points, **few), points.windows(labels.xyxy[rows]), estimates[rows])
        if len(self._trials) < TRIAL_FRAMES:
            self._trials.append(trial)
        else:
            self._trials[slot] = trial

    def _misfit(self) -> str:
        """A small turn of the sensor is a shift of the boxes, so such shifts are tried."""
        if not self._trials:
            return ""
        ways = {"left": (1, 0), "right": (-1, 0), "up": (0, 1), "down": (0, -1)}
        turns = [(way, degrees) for way in ways for degrees in TURNS_DEG]
        if is_flat := self._trials[0].points.is_flat:  # whose height in a box does not matter
            turns = turns[: 2 * len(TURNS_DEG)]
        shifts = np.array([(0, 0), *(np.tan(np.radians(d)) * np.array(ways[w]) for w, d in turns)])
        rows = [row for trial in self._trials for row in _fits(trial, shifts)]
        if len(rows) < 2 * FEWEST_LABELS:
            return ""
        fits = np.array(rows)
        best = int(fits.mean(axis=0).argmax())
        gain = fits[:, best] - fits[:, 0]
        if gain.mean() > max(CLEARLY_BETTER, SURELY_BETTER * gain.std() / np.sqrt(len(gain))):
            return "they would fit better if turned about {1}° {0} in the image".format(
                *turns[best - 1]
            )
        if (fit := fits[:, 0].mean()) < (LEAST_FIT_OF_A_SCAN if is_flat else LEAST_FIT):
            return f"only {fit:.0%} of the labels hold points at about their own distance"
        return ""


def _estimates(
    labels: Detections, spans: Spans, camera_height: float
) -> tuple[Floats, Floats, Floats]:
    """Each label's distance by its height, the ground and its width. NaN where that is unsure."""
    names = [canonical(name) for name in labels.classes]
    is_whole = ~spans.is_cut_in_height & (np.array(names, str) != IGNORE)
    sizes = size_table([USUAL_SIZES.get(name) for name in names])
    by_size = sizes[:, HEIGHT] / spans.tall
    by_ground = camera_height / np.where(spans.foot > 2 * SLOPE, spans.foot, np.nan)
    # The width serves people whose legs are hidden, or cut off by the image.
    by_width = np.sqrt(sizes[:, NARROWEST] * sizes[:, WIDTH]) / spans.wide
    return (
        np.where(is_whole, by_size, np.nan),
        np.where(is_whole, by_ground, np.nan),
        np.where(spans.is_cut_at_a_side, np.nan, by_width),
    )


def _fits(trial: _Trial, shifts: Floats) -> Iterator[Floats]:
    """For each label within the sensor's reach: how well it fits at each shift, from 0 to 1."""
    points, reach = trial.points, float(np.abs(shifts).max())
    across, down = shifts.T[..., None].astype(np.float32)
    full, furthest = FULL_FIT_OF_A_SCAN if points.is_flat else FULL_FIT, points.ahead.max(initial=0)
    for (x1, y1, x2, y2), estimates in zip(trial.windows.tolist(), trial.estimates, strict=True):
        # Where its legs are hidden, only its width shows how near it is.
        least, most = np.multiply(
            NEAR_THE_ESTIMATE, [np.nanmin(estimates), np.nanmax(estimates[:2])]
        )
        rows = points.within([x1 - reach, y1 - reach, x2 + reach, y2 + reach])
        x, y, ahead = points.x[rows] - across, points.y[rows] - down, points.ahead[rows]
        inside = (x >= x1) & (x <= x2) & (y >= y1) & (y <= y2)
        counts = np.count_nonzero(inside, axis=1)
        if np.nanmin(estimates[:2]) < furthest and counts.max() >= points.fewest:
            fitting = np.count_nonzero(inside[:, (ahead > least) & (ahead < most)], axis=1)
            yield np.minimum(fitting / np.maximum(counts, 1) / full, 1)
