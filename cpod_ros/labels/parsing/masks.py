"""The box around a run-length mask, found without drawing it. An empty mask has none.

A damaged mask raises ValueError.
"""

import io
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from cpod_ros.labels.parsing.shapes import Box

Run = tuple[int, int]  # the first pixel that is set, and the one after the last


def around_coco_mask(counts: list[int] | str, height: int) -> Box | None:
    """COCO counts down the columns."""
    box = around_counts(_unpacked(counts) if isinstance(counts, str) else counts, height)
    return box and (box[1], box[0], box[3], box[2])


def around_counts(counts: list[int], width: int) -> Box | None:
    """Lengths of background and object in turn, along the rows."""
    if min(counts, default=0) < 0 or sum(counts) > 2**40:
        raise ValueError("a run's length is impossible")
    runs = pairwise(accumulate(counts))
    return _around_runs((run for number, run in enumerate(runs) if number % 2 == 0), width)


def around_brush(packed: list[int], width: int) -> Box | None:
    return _around_runs(_brush_runs(bytes(packed)), width)


def _around_runs(runs: Iterable[Run], width: int) -> Box | None:
    if width <= 0:
        raise ValueError("it has no size")
    left, right, top, bottom = width, 0, None, 0
    for start, end in (run for run in runs if run[1] > run[0]):
        (first_row, first), (last_row, last) = divmod(start, width), divmod(end - 1, width)
        if last_row > first_row:
            first, last = 0, width - 1
        left, right = min(left, first), max(right, last + 1)
        top, bottom = first_row if top is None else top, last_row + 1
    return None if top is None else (left, top, right, bottom)


def _unpacked(text: str) -> list[int]:
    """Five bits a character and a sixth for "more"; from the fourth on, counts are differences."""
    counts: list[int] = []
    value = shift = 0
    for code in (ord(character) - ord("0") for character in text):
        if not 0 <= code < 64 or shift > 40:
            raise ValueError("its counts are not COCO's run-length text")
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            if code & 16:  # the sign
                value -= 1 << shift
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts


def _brush_runs(packed: bytes) -> Iterator[Run]:
    """Label Studio packs RGBA values into a stream of bits. Alpha marks the object."""
    bits = io.StringIO(f"{int.from_bytes(packed, 'big'):0{8 * len(packed)}b}")

    def take(count: int) -> int:
        if len(digits := bits.read(count)) < count:
            raise ValueError("it is cut off")
        return int(digits, 2)

    total, value_bits = take(32), take(5) + 1
    length_bits = [take(4) + 1 for _ in range(4)]
    at = 0
    while at < total:
        is_repeat, length = take(1), take(length_bits[take(2)]) + 1
        for step in [length] if is_repeat else [1] * length:
            if take(value_bits):
                yield at // 4, (at + step) // 4  # the pixels whose fourth value is in the run
            at += step
