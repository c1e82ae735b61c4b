"""Where labelled objects stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cpod_ros.core.boxes import Bools, Floats, Ints
from cpod_ros.core.camera import Mount
from cpod_ros.support.record import Record

SourceKind = Literal["labels", "cloud", "scan", "depth", "flat ground"]
DEPTH_EDGES_M = [5.0, 10.0, 20.0, 40.0]  # of the bands in which figures are given by true depth


class Source(Record):
    """Where positions came from."""

    kind: SourceKind
    topic: str = ""
    tolerance_deg: float = 0.0  # of flat ground
    unmoved_ms: float = 0.0  # the most by which a sweep missed its frame, for lack of odometry

    def __str__(self) -> str:
        if self.kind == "labels":
            return "the labels' own 3D positions"
        if self.kind == "flat ground":
            return (
                "the assumption that each label reaches the ground, and that this is flat within "
                f"{self.tolerance_deg:g}°"
            )
        text = f"the {'depth image' if self.kind == 'depth' else self.kind}s on {self.topic}"
        if self.kind == "scan":
            text += ", which see an object at one height only"
        if self.unmoved_ms:
            text += f" (taken up to {self.unmoved_ms:g} ms from their frames, without odometry)"
        return text


@dataclass(frozen=True, slots=True)
class Positions:
    """Each object's footprint, in metres; 0 where it is unknown.

    Labels give them in the camera's optical frame. In evidence that frame is levelled.
    """

    table: Floats  # its middle x, the ground's y, its nearest z in view, half its width along x

    @classmethod
    def of(cls, rows: ArrayLike) -> "Positions":
        return cls(np.asarray(rows, np.float64).reshape(-1, 4))

    @classmethod
    def none(cls, count: int) -> "Positions":
        return cls(np.zeros((count, 4)))

    @classmethod
    def joined(cls, parts: Sequence["Positions"]) -> "Positions":
        return cls(np.nan_to_num(np.concatenate([part.table for part in parts])))

    def levelled(self, mount: Mount) -> "Positions":
        ahead, left, up = mount.levelled(self.xyz).T
        is_known = (self.depth > 0) & (ahead > 0)
        table = np.column_stack([-left, -up, ahead, self.half_width])
        return Positions(np.where(is_known[:, None], table, 0))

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
