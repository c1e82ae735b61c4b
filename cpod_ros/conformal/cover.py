"""When, along a path of growing margins and falling thresholds, the safety boxes cover things."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from cpod_ros.core.boxes import (
    OUTWARD,
    Floats,
    Ints,
    areas,
    contains,
    is_crowded,
    near_pairs,
    residuals,
    same_key_pairs,
    union_contains,
)

CELLS_PER_BATCH = 4_000_000
STAGES = 16
ROUNDING_PX = 1e-6
PIXELS_PER_FRAME = 256
RASTER = (128, 72)


@dataclass(frozen=True)
class GrowthPath:
    """Step by step, q never falls and the score threshold never rises: boxes only gain."""

    q: Floats
    threshold: Floats

    def __len__(self) -> int:
        return len(self.q)


@dataclass(frozen=True)
class GrowingBoxes:
    xyxy: Floats
    shift: Floats
    scale: Floats
    score: Floats
    frame: Ints

    def at(self, rows: Ints, q: Floats, threshold: Floats) -> Floats:
        """The boxes grown by q; those under the threshold are moved out of the world."""
        grown = self.xyxy[rows] + (self.shift[rows] + q[..., None] * self.scale[rows]) * OUTWARD
        return np.where((self.score[rows] > threshold)[..., None], grown, -1e30)


def first_cover(targets: Floats, frame: Ints, boxes: GrowingBoxes, path: GrowthPath) -> Floats:
    """The first step at which each target lies inside the union of its frame's boxes, or inf."""
    if not is_crowded(frame, boxes.frame):
        return _first_cover_by(same_key_pairs(frame, boxes.frame), targets, boxes, path)
    steps = np.full(len(targets), np.inf)
    for end in np.unique(np.ceil(np.linspace(0, len(path), STAGES + 1)[1:])).astype(int):
        start, rows = GrowthPath(path.q[:end], path.threshold[:end]), np.isinf(steps)
        pairs = _pairs_at_end(start, targets[rows], frame[rows], boxes)
        steps[rows] = _first_cover_by(pairs, targets[rows], boxes, start)
    return steps


def _pairs_at_end(
    path: GrowthPath, targets: Floats, frame: Ints, boxes: GrowingBoxes
) -> Iterator[tuple[Ints, Ints]]:
    """A box that does not touch a target at the path's end has not helped to cover it."""
    rows = np.flatnonzero((boxes.score > path.threshold[-1]) & np.isin(boxes.frame, frame))
    grown = boxes.at(rows, path.q[-1:], path.threshold[-1:]) + ROUNDING_PX * OUTWARD
    for target, box in near_pairs(targets, frame, grown, boxes.frame[rows]):
        yield target, rows[box]


def _first_cover_by(
    pairs: Iterable[tuple[Ints, Ints]], targets: Floats, boxes: GrowingBoxes, path: GrowthPath
) -> Floats:
    steps = np.full(len(targets), len(path))
    appears = np.searchsorted(-path.threshold, -boxes.score, "right")
    for target, box in pairs:
        reach = (residuals(boxes.xyxy[box], targets[target]) - boxes.shift[box]) / boxes.scale[box]
        alone = np.maximum(np.searchsorted(path.q, reach.max(axis=1)), appears[box])
        np.minimum.at(steps, target, alone)
        # Several boxes may do it sooner than any one alone. A point gains nothing from that.
        before = np.maximum(steps[target] - 1, 0)
        grown, wanted = boxes.at(box, path.q[before], path.threshold[before]), targets[target]
        touches = ((grown[:, :2] < wanted[:, 2:]) & (grown[:, 2:] > wanted[:, :2])).all(axis=1)
        helps = touches & (areas(wanted) > 0)
        _bisect_unions(steps, targets, target[helps], box[helps], boxes, path)
    return np.where(steps < len(path), steps, np.inf)


def _bisect_unions(
    steps: Ints, targets: Floats, target: Ints, box: Ints, boxes: GrowingBoxes, path: GrowthPath
) -> None:
    owners, starts, counts = np.unique(target, return_index=True, return_counts=True)
    widths = 2 ** np.ceil(np.log2(counts)).astype(int)  # like widths share a batch
    for width in np.unique(widths[widths > 1]).tolist():
        alike = np.flatnonzero(widths == width)
        for batch in np.array_split(alike, len(alike) * width**2 // CELLS_PER_BATCH + 1):
            rows = box[starts[batch, None] + np.minimum(np.arange(width), counts[batch, None] - 1)]
            low, high = np.zeros(len(batch), np.int64), steps[owners[batch]]
            while (unsettled := np.flatnonzero(low < high)).size:
                middle = (low[unsettled] + high[unsettled]) // 2
                grown = boxes.at(
                    rows[unsettled], path.q[middle, None], path.threshold[middle, None]
                )
                covered = union_contains(grown, targets[owners[batch[unsettled]]])
                high[unsettled[covered]] = middle[covered]
                low[unsettled[~covered]] = middle[~covered] + 1
            steps[owners[batch]] = high


def is_covered(targets: Floats, frame: Ints, xyxy: Floats, box_frame: Ints) -> Floats:
    """1 for each target inside the union of its frame's boxes, else 0."""
    fixed = GrowingBoxes(xyxy, xyxy * 0, np.ones(xyxy.shape), np.ones(len(xyxy)), box_frame)
    return (
        np.isfinite(first_cover(targets, frame, fixed, GrowthPath(np.zeros(1), np.zeros(1)))) * 1.0
    )


def sample_pixels(truths: Floats, frame: Ints, seed: int) -> tuple[Floats, Ints]:
    """Points, as boxes of no size, drawn evenly from the union of each frame's objects.

    The share of them that is covered is an unbiased estimate of the share of pixels, which
    is all that a bound on the mean needs.
    """
    rng = np.random.default_rng(seed)
    points, order = [np.empty((0, 2))], np.argsort(frame, kind="stable")
    frames, starts = np.unique(frame[order], return_index=True)
    for objects in np.split(truths[order], starts)[1:]:
        found = np.empty((0, 2))
        chance = areas(objects) / areas(objects).sum()
        while len(found) < PIXELS_PER_FRAME:
            owner = rng.choice(len(objects), 2 * PIXELS_PER_FRAME, p=chance)
            drawn = rng.uniform(objects[owner, :2], objects[owner, 2:])
            # Where objects overlap, only the first of them may contribute.
            first = contains(objects, np.tile(drawn, 2)[:, None]).argmax(axis=1)
            found = np.concatenate([found, drawn[first == owner]])
        points.append(found[:PIXELS_PER_FRAME])
    return np.tile(np.concatenate(points), 2), np.repeat(frames, PIXELS_PER_FRAME)


def image_share(xyxy: Floats, frame: Ints, sizes: Floats) -> Floats:
    """The share of each image that lies under its boxes, measured on a coarse raster."""
    order = np.argsort(frame, kind="stable")
    scaled = xyxy[order] / np.tile(sizes[frame[order]], 2)
    x, y = ((np.arange(cells) + 0.5) / cells for cells in RASTER)
    shares = np.zeros(len(sizes))
    frames, starts = np.unique(frame[order], return_index=True)
    for index, boxes in zip(frames, np.split(scaled, starts[1:]), strict=False):
        across = (boxes[:, :1] <= x) & (x < boxes[:, 2:3])
        down = (boxes[:, 1:2] <= y) & (y < boxes[:, 3:])
        shares[index] = np.mean(down.T.astype(np.float32) @ across > 0)
    return shares
