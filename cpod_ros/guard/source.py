"""What one camera has told the guard. Times are seconds of a steady clock."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cpod_ros.ground.walls import Walls
from cpod_ros.guard.braking import Corridor
from cpod_ros.guard.source_status import SourceStatus
from cpod_ros.guard.vouching import FrameWalls, Vouching

NO_WALLS = "no obstacles arrive (that node needs the parameter ground:=true)"
NOT_VOUCHED = "its obstacles have no status of their own frame"


@dataclass(frozen=True)
class SourceState:
    """All that the rule knows of one camera."""

    name: str
    status: SourceStatus | None
    status_arrival: float
    seen: FrameWalls | None  # the latest that a status has vouched for
    why_no_walls: str  # for when there are none, or only old ones


class SourceHistory:
    def __init__(self, name: str, corridor: Corridor) -> None:
        self._name, self._corridor, self._vouching = name, corridor, Vouching()
        self._status: SourceStatus | None = None
        self._status_arrival, self._why_no_walls = -math.inf, NO_WALLS

    @property
    def state(self) -> SourceState:
        cause = NOT_VOUCHED if self._vouching.is_waiting else self._why_no_walls
        return SourceState(
            self._name, self._status, self._status_arrival, self._vouching.seen, cause
        )

    def on_status(self, now: float, status: SourceStatus) -> None:
        if not status.fault and not abs(status.camera_y) <= self._corridor.width / 2:
            status = replace(status, fault="its camera lies outside corridor_width")
        self._status, self._status_arrival = status, now
        self._vouching.on_status(status)

    def on_walls(self, now: float, stamp: int, walls: Walls) -> None:
        if np.isfinite(walls.ends).all() and np.isfinite(walls.yaw).all():
            self._why_no_walls = NO_WALLS
            self._vouching.on_walls(FrameWalls(stamp, now, (walls,)))
        else:
            self.refuse_walls("an obstacle has no finite position")

    def refuse_walls(self, cause: str) -> None:
        self._why_no_walls = cause
        self._vouching.forget()
