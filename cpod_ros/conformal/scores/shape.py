"""Where the truth lies around a class's boxes: for each side, by the box's aspect.

A person's box that is unusually narrow has lost an arm or a leg; one that is wide has not.
"""

import numpy as np
from pydantic import Field

from cpod_ros.core.boxes import Floats, Ints
from cpod_ros.support.record import Record

FIRST_KNOT, KNOT_STEP, KNOTS = -2.5, 0.25, 21
LOG_ASPECTS = FIRST_KNOT + KNOT_STEP * np.arange(KNOTS)
Row = tuple[float, float, float, float]  # left, top, right, bottom


class Shape(Record):
    """In box lengths."""

    shift: list[Row] = Field(min_length=KNOTS, max_length=KNOTS)  # μ at each of LOG_ASPECTS
    scale: Row  # σ


def log_aspect(lengths: Floats) -> Floats:
    return np.log(lengths[:, 0] / lengths[:, 1])


def shift_at(tables: Floats, table: Ints, lengths: Floats) -> Floats:
    """Each box's μ in box lengths, between the knots of its own table."""
    place = np.clip((log_aspect(lengths) - FIRST_KNOT) / KNOT_STEP, 0, KNOTS - 1.000001)
    knot = place.astype(np.int64)
    below, above = tables[table, knot], tables[table, knot + 1]
    return np.asarray(below + (place - knot)[:, None] * (above - below))
