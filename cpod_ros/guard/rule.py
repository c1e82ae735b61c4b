"""From cameras' walls and promises to a speed. Whatever is not known to be well means stop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cpod_ros.ground.walls import Walls
from cpod_ros.guard.braking import Corridor, stoppable_speed
from cpod_ros.guard.source_status import SourceStatus
from cpod_ros.guard.vouching import FrameWalls, Vouching

OTHER_CLOCK_S = 3600.0
AHEAD_S = 0.05  # by which two clocks may differ
TOO_NEAR = "too little free road"
UNSEEN = "no camera looks ahead and sees the ground within trusted_range"
NO_WALLS = "no obstacles arrive (that node needs the parameter ground:=true)"
MAX_YAW_DEG = 30.0  # of a camera that watches the corridor


@dataclass(frozen=True)
class SpeedRule:
    corridor: Corridor
    top_speed: float
    braking: float
    reaction: float
    standoff: float
    approach_speed: float
    crawl_speed: float
    timeout: float
    require_horizon: bool = True

    def speed(self, clearance: float, age: float) -> float:
        """The walls are `age` seconds old, so that much of the reaction time has already passed."""
        closing = stoppable_speed(clearance - self.standoff, self.braking, self.reaction + age)
        return min(max(closing - self.approach_speed, 0.0), self.top_speed)


@dataclass(frozen=True)
class Decision:
    speed: float  # 0 means stop
    clearance: float  # 0 where it is not known
    cause: str = ""  # of a stop or a crawl


class Watch:
    """What one camera has said. `now` is seconds of a steady clock; stamps are nanoseconds."""

    def __init__(self, name: str, rule: SpeedRule) -> None:
        self._name, self._rule = name, rule
        self._status: SourceStatus | None = None
        self._status_at, self._why_no_walls = -math.inf, ""
        self._walls = Vouching()

    @property
    def sight(self) -> float:
        """How far beyond the bumper its image shows the corridor's ground."""
        status, corridor = self._status, self._rule.corridor
        if not status or not abs(status.camera_yaw) <= MAX_YAW_DEG:
            return 0.0
        start, end = (x - corridor.bumper_x for x in status.path)
        return end if start < corridor.length and end > 0 else 0.0

    def on_status(self, now: float, status: SourceStatus) -> None:
        if not status.fault and not abs(status.camera_y) <= self._rule.corridor.width / 2:
            status = replace(status, fault="its camera lies outside corridor_width")
        self._status, self._status_at = status, now
        self._walls.on_status(status)

    def on_walls(self, now: float, stamp: int, walls: Walls) -> None:
        if np.isfinite(walls.ends).all() and np.isfinite(walls.yaw).all():
            self._why_no_walls = ""
            self._walls.on_walls(FrameWalls(stamp, now, self._rule.corridor.clearance(walls)))
        else:
            self.refuse_walls("an obstacle has no finite position")

    def refuse_walls(self, cause: str) -> None:
        self._why_no_walls = cause
        self._walls.forget()

    def decision(self, now: float, stamp_now: int, sight: float = math.inf) -> Decision:
        """Beyond `sight` no camera sees the road, so it is not free."""
        rule, status, seen = self._rule, self._status, self._walls.sighting
        if not status or now - self._status_at > rule.timeout:
            return self._stop("its promise is silent")
        if status.fault:
            return self._stop(status.fault)
        if not seen or now - seen.arrival > rule.timeout:
            if self._walls.is_waiting:
                return self._stop("its obstacles have no status of their own frame")
            return self._stop(self._why_no_walls or NO_WALLS)
        age = (stamp_now - seen.stamp) / 1e9
        if cause := self._why_outdated(age, status.horizon):
            return self._stop(cause)
        clearance = min(seen.clearance, sight)
        speed = rule.speed(clearance, max(age, 0))
        if not speed:
            return Decision(0.0, clearance, f"{self._name}: {TOO_NEAR}" if sight else UNSEEN)
        if doubts := ", ".join(dict.fromkeys(status.doubts + seen.doubts)):
            return Decision(min(speed, rule.crawl_speed), clearance, f"{self._name}: {doubts}")
        return Decision(speed, clearance)

    def _stop(self, cause: str) -> Decision:
        return Decision(0.0, 0.0, f"{self._name}: {cause}")

    def _why_outdated(self, age: float, horizon: float) -> str:
        rule, has_horizon = self._rule, 0 < horizon < math.inf
        if rule.require_horizon and not has_horizon:
            return "its margins have no horizon; calibrate with --horizon-ms"
        if age < -AHEAD_S:
            return "its stamps are ahead of the guard's clock"
        if age > OTHER_CLOCK_S:
            return (
                "its stamps are of another clock; a simulator or `play --clock` needs use_sim_time"
            )
        if has_horizon:
            return "the horizon of its obstacles has run out" if age > horizon else ""
        return "its obstacles are too old" if age > rule.timeout else ""


def decide(watches: Sequence[Watch], now: float, stamp_now: int) -> Decision:
    sight = max(watch.sight for watch in watches)
    decisions = [watch.decision(now, stamp_now, sight) for watch in watches]
    decisions.sort(key=lambda each: each.speed)
    # A crawl is reported even where another camera's wall allows still less.
    cause = next((each.cause for each in decisions if each.cause), "")
    return Decision(decisions[0].speed, min(each.clearance for each in decisions), cause)
