"""Boxes as arrays of x1, y1, x2, y2 in pixels of the original image, and their geometry."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpod_ros.support.errors import FrameError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Size = tuple[int, int]  # width, height

OUTWARD = np.array([-1.0, -1.0, 1.0, 1.0])
TO_LENGTHS = np.array([[-1.0, 0, -1, 0], [0, -1, 0, -1], [1, 0, 1, 0], [0, 1, 0, 1]])
SIDES = ("left", "top", "right", "bottom")
PAIRS_PER_CHUNK = 500_000
PAIRS_PER_BOX = 32  # up to here, trying all pairs is quicker than a grid
MAX_COORDINATE = 1e6
SMALLEST_CELL = 8
CELLS_A_SIDE = int(2 * MAX_COORDINATE / SMALLEST_CELL) + 1
# A row of context: the candidates' vote, then a profile across each of the four sides.
VOTE_WIDTH, PROFILE_WIDTH = 9, 18
CONTEXT_WIDTH = VOTE_WIDTH + 4 * PROFILE_WIDTH


@dataclass(frozen=True)
class Motion:
    """What a tracker knows of each box."""

    travel: Floats  # of each side, outward and in pixels, for as long as the box has to hold
    doubt: Floats  # of each side: the factor by which its margin's scale grows
    unseen: Floats  # seconds; above 0 for a box that is only remembered
    track: Ints  # 0 for a box that is not followed
    sightings: Ints

    def __getitem__(self, rows: Bools | Ints | slice) -> "Motion":
        return Motion(*(column[rows] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["Motion"]) -> "Motion":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column) for column in columns))


@dataclass(frozen=True)
class Detections:
    """Boxes as `xyxy` in the image's pixels, each with a `score` and a `class_id` into `names`.

    `context` holds, for each box, what the other candidates and the pixels around its sides
    say about it. Boxes recorded from another detector have none.

    >>> found = Detections.named([[10, 20, 110, 80]], ["car"], [0.9])
    """

    xyxy: Floats
    score: Floats
    class_id: Ints
    names: tuple[str, ...]
    context: NDArray[np.float16] | None = None
    motion: Motion | None = None  # once a tracker has seen them

    @classmethod
    def named(cls, xyxy: Any, classes: Sequence[str], score: Any = None) -> "Detections":
        """Boxes with a class name each; the score defaults to 1, as for labels."""
        ids = {name: index for index, name in enumerate(dict.fromkeys(classes))}
        xyxy = np.asarray(xyxy, np.float64)
        score = np.ones(len(classes)) if score is None else np.asarray(score, np.float64)
        if not xyxy.size / 4 == score.size == len(classes):
            raise FrameError("each box needs four numbers, one class and one score")
        class_id = np.array([ids[name] for name in classes], np.int64)
        return cls(xyxy.reshape(-1, 4), score, class_id, tuple(ids))

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Bools | Ints | slice) -> "Detections":
        context = None if self.context is None else self.context[rows]
        columns = self.xyxy[rows], self.score[rows], self.class_id[rows]
        return Detections(*columns, self.names, context, self.motion and self.motion[rows])

    def followed_by(self, more: "Detections") -> "Detections":
        """The two may have different `names`."""
        names, class_id = self.names, more.class_id
        if more.names != names:
            names = (*names, *(name for name in dict.fromkeys(more.classes) if name not in names))
            class_id = np.array([names.index(name) for name in more.classes], np.int64)
        return Detections.joined([self, replace(more, class_id=class_id)], names)

    @classmethod
    def joined(cls, parts: Sequence["Detections"], names: tuple[str, ...]) -> "Detections":
        """Of parts whose `class_id` all index `names`."""
        contexts = [part.context for part in parts if part.context is not None]
        motions = [part.motion for part in parts if part.motion]
        return cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.class_id for part in parts]),
            names,
            np.concatenate(contexts) if len(contexts) == len(parts) else None,
            Motion.joined(motions) if len(motions) == len(parts) else None,
        )

    @property
    def classes(self) -> list[str]:
        return [self.names[index] for index in self.class_id.tolist()]


def check_received(found: Detections) -> None:
    """Refuse another detector's frame that, taken at its word, would look like a clear road."""
    scored = zip(found.xyxy.tolist(), found.score.tolist(), strict=True)
    # Some detectors pad their output with empty boxes.
    real = [(box, score) for box, score in scored if box[2] > box[0] and box[3] > box[1]]
    if real and not any(score for _, score in real):
        raise FrameError("the boxes have no class or no score")
    if real and all(abs(side) <= 2 for box, _ in real for side in box):
        raise FrameError("the boxes lie between 0 and 1: shares of the image, not pixels")


def heights(xyxy: Floats) -> Floats:
    return xyxy[..., 3] - xyxy[..., 1]


def areas(xyxy: Floats) -> Floats:
    return (xyxy[..., 2] - xyxy[..., 0]) * heights(xyxy)


def side_lengths(xyxy: Floats) -> Floats:
    """Width, height, width, height: the length along which each side moves."""
    return np.asarray(xyxy.dot(TO_LENGTHS))


def overlap(a: Floats, b: Floats) -> Floats:
    """Area of intersection. Like the functions below, it broadcasts over leading axes."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0))


def iou(a: Floats, b: Floats) -> Floats:
    shared = overlap(a, b)
    return shared / np.maximum(areas(a) + areas(b) - shared, 1e-12)


def residuals(detected: Floats, truth: Floats) -> Floats:
    """How far the truth sticks out of the detected box: left, top, right, bottom."""
    return np.asarray((truth - detected) * OUTWARD)


def contains(outer: Floats, inner: Floats) -> Bools:
    return np.asarray((residuals(outer, inner) <= 0).all(axis=-1))


def grow(xyxy: Floats, margins: Floats) -> Floats:
    """Move each side outward. Sides that would cross meet halfway, so no size is negative."""
    grown: Floats = xyxy + margins * OUTWARD
    lengths = side_lengths(grown)
    if lengths.min(initial=0) < 0:
        low, high = grown[..., :2], grown[..., 2:]
        grown = np.where(lengths < 0, np.tile((low + high) / 2, 2), grown)
    return grown


def union_contains(boxes: Floats, targets: Floats) -> Bools:
    """Whether each target (n, 4) lies inside the union of its own boxes (n, m, 4).

    A hole's top-left corner lies on the target's left edge or a box's right edge, and on
    the target's top edge or a box's bottom edge, so only those crossings are tried.
    """
    inside, relevant = [], []
    for axis in (0, 1):
        start, end = targets[:, None, axis], targets[:, None, axis + 2]
        cuts = np.concatenate([start, boxes[:, :, axis + 2]], axis=1)
        relevant.append((cuts >= start) & (cuts < end))
        low, high = boxes[:, None, :, axis], boxes[:, None, :, axis + 2]
        inside.append(((low <= cuts[..., None]) & (cuts[..., None] < high)).astype(np.float32))
    holes = inside[0] @ inside[1].transpose(0, 2, 1) == 0
    return np.asarray(~(holes & relevant[0][:, :, None] & relevant[1][:, None, :]).any(axis=(1, 2)))


def same_key_pairs(
    left: Ints, right: Ints, owner: Ints | None = None
) -> Iterator[tuple[Ints, Ints]]:
    """Every pair of rows with equal keys, in chunks of bounded size, ordered by the left row.

    No chunk ends amid the left rows of one `owner`, which must not fall.
    """
    order = np.argsort(right, kind="stable")
    first = np.searchsorted(right[order], left, "left")
    count = np.searchsorted(right[order], left, "right") - first
    cuts = np.flatnonzero(np.diff(np.cumsum(count) // PAIRS_PER_CHUNK)) + 1
    if owner is not None:
        cuts = np.searchsorted(owner, owner[cuts])
    for rows in np.split(np.arange(len(left)), cuts):
        yield np.repeat(rows, count[rows]), order[_runs(first[rows], count[rows])]


def is_crowded(left: Ints, right: Ints) -> bool:
    """Whether the pairs of equal keys are too many to try them all."""
    allowed = PAIRS_PER_BOX * (len(left) + len(right))
    if len(left) * len(right) <= allowed:
        return False
    ordered = np.sort(right)
    count = np.searchsorted(ordered, left, "right") - np.searchsorted(ordered, left, "left")
    return bool(count.sum() > allowed)


def near_pairs(
    left: Floats, left_key: Ints, right: Floats, right_key: Ints
) -> Iterator[tuple[Ints, Ints]]:
    """As `same_key_pairs`, but in a crowd without most pairs whose boxes do not touch.

    Only boxes that share a cell of a grid are paired. Cells are about as large as the boxes.
    """
    if not is_crowded(left_key, right_key):
        yield from same_key_pairs(left_key, right_key)
        return
    key = np.unique(np.concatenate([left_key, right_key]), return_inverse=True)[1]
    first, last = _cell_ranges(np.concatenate([left, right]), key)
    owner, cell = _cells_of(first, last)
    cell_key = (key[owner] * CELLS_A_SIDE + cell[:, 0]) * CELLS_A_SIDE + cell[:, 1]
    split = np.searchsorted(owner, len(left))
    for ours, theirs in same_key_pairs(cell_key[:split], cell_key[split:], owner[:split]):
        rows, columns = owner[ours], owner[split + theirs]
        # Two boxes may share several cells; the pair counts in the first.
        once = np.flatnonzero((cell[ours] == np.maximum(first[rows], first[columns])).all(axis=1))
        once = once[np.lexsort((columns[once], rows[once]))]
        yield rows[once], columns[once] - len(left)


def _cell_ranges(xyxy: Floats, key: Ints) -> tuple[Ints, Ints]:
    """Each box's first and last cell. With sides of the root mean square, a box has few cells."""
    xyxy = np.nan_to_num(xyxy).clip(-MAX_COORDINATE, MAX_COORDINATE) + MAX_COORDINATE
    low, high = xyxy[:, :2], np.maximum(xyxy[:, 2:], xyxy[:, :2])
    squares = np.column_stack([np.bincount(key, side**2) for side in (high - low).T])
    size = np.sqrt(squares / np.bincount(key)[:, None]).clip(min=SMALLEST_CELL)[key]
    return (low // size).astype(np.int64), (high // size).astype(np.int64)


def _cells_of(first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """A row for each cell of each box: the box, and the cell."""
    across, down = (last - first + 1).T
    owner = np.repeat(np.arange(len(first)), across * down)
    place = _runs(np.zeros(len(first), np.int64), across * down)
    return owner, first[owner] + np.column_stack(np.divmod(place, down[owner]))


def _runs(start: Ints, length: Ints) -> Ints:
    """The ranges with these starts and lengths, one after the other."""
    offsets = np.repeat(start - (np.cumsum(length) - length), length)
    return np.asarray(offsets + np.arange(len(offsets)))


def match(
    detected: Floats, score: Floats, key: Ints, truth: Floats, truth_key: Ints, min_iou: float
) -> Ints:
    """The truth of each detection, or -1: greedy by falling score, one to one, within a key."""
    found = []
    for rows, columns in near_pairs(detected, key, truth, truth_key):
        fit = iou(detected[rows], truth[columns])
        close = fit >= min_iou
        found.append((rows[close], columns[close], fit[close]))
    rows, columns, fit = (np.concatenate(part) for part in zip(*found, strict=True))
    order = np.lexsort((-fit, rows, -score[rows]))
    assigned, taken = [-1] * len(detected), bytearray(len(truth))
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if assigned[row] < 0 and not taken[column]:
            assigned[row], taken[column] = column, True
    return np.array(assigned, np.int64)
