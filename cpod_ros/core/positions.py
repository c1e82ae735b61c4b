"""Where labelled objects stand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cpod_ros.core.boxes import Bools, Floats, Ints

DEPTH_EDGES_M = [5.0, 10.0, 20.0, 40.0]  # of the bands in which figures are given by true depth


@dataclass(frozen=True, slots=True)
class Positions:
    """Each object's footprint, in metres in the camera's optical frame. 0 where it is unknown."""

    table: Floats  # its middle x, the ground's y, its nearest z in view, half its width along x

    @classmethod
    def of(cls, rows: ArrayLike) -> "Positions":
        return cls(np.asarray(rows, np.float64).reshape(-1, 4))

    @classmethod
    def joined(cls, parts: Sequence["Positions"]) -> "Positions":
        return cls(np.nan_to_num(np.concatenate([part.table for part in parts])))

    def __getitem__(self, rows: Bools | Ints) -> "Positions":
        return Positions(self.table[rows])

    @property
    def xyz(self) -> Floats:
        return self.table[:, :3]

    @property
    def depth(self) -> Floats:
        return self.table[:, 2]

    @property
    def half_width(self) -> Floats:
        return self.table[:, 3]
