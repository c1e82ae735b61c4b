"""From cameras' walls and promises to a speed. Whatever is not known to be well means stop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cpod_ros.ground.braking import Corridor, stoppable_speed
from cpod_ros.ground.walls import Walls

OTHER_CLOCK_S = 3600.0
AHEAD_S = 0.05  # by which two clocks may differ
TOO_NEAR = "too little free road"
MAX_YAW_DEG = 30.0  # of a camera that watches the corridor


@dataclass(frozen=True)
class Rule:
    corridor: Corridor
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
        return max(closing - self.approach_speed, 0.0)


@dataclass(frozen=True)
class Decision:
    speed: float  # 0 means stop
    clearance: float  # 0 where it is not known
    cause: str = ""  # of a stop or a crawl


class Watch:
    """What one camera has said. `now` is seconds of a steady clock; stamps are nanoseconds."""

    def __init__(self, name: str, rule: Rule) -> None:
        self._name, self._rule = name, rule
        self._promise_at = self._walls_at = -math.inf
        self._fault, self._drifts, self._horizon = "", False, 0.0
        self._stamp, self._clearance, self._why_no_walls = 0, 0.0, ""
        self.looks_ahead = False

    def on_promise(self, now: float, text: str, values: dict[str, str]) -> None:
        self._promise_at, self._drifts = now, values.get("reasons") == "drift"
        self._fault = (
            "" if values.get("applies") == "true" or self._drifts else text or "no promise"
        )
        self._horizon = _number(values, "horizon_ms") / 1e3
        self.looks_ahead = abs(_number(values, "camera_yaw")) <= MAX_YAW_DEG
        if not abs(_number(values, "camera_y")) <= self._rule.corridor.width / 2:
            self._fault = self._fault or "its camera lies outside corridor_width"
        if self._fault:  # its frame's walls must not pass for good ones once the promise is back
            self._walls_at = -math.inf

    def on_walls(self, now: float, stamp: int, walls: Walls) -> None:
        if not (np.isfinite(walls.ends).all() and np.isfinite(walls.yaw).all()):
            self.refuse_walls("an obstacle has no finite position")
        elif not self._fault:
            self._walls_at, self._stamp, self._why_no_walls = now, stamp, ""
            self._clearance = self._rule.corridor.clearance(walls)

    def refuse_walls(self, cause: str) -> None:
        self._walls_at, self._why_no_walls = -math.inf, cause

    def decision(self, now: float, stamp_now: int) -> Decision:
        age, rule = (stamp_now - self._stamp) / 1e9, self._rule
        if cause := self._why_blind(now, age):
            return Decision(0.0, 0.0, f"{self._name}: {cause}")
        speed = rule.speed(self._clearance, max(age, 0))
        if not speed:
            return Decision(0.0, self._clearance, f"{self._name}: {TOO_NEAR}")
        if self._drifts:
            return Decision(min(speed, rule.crawl_speed), self._clearance, f"{self._name}: drift")
        return Decision(speed, self._clearance)

    def _why_blind(self, now: float, age: float) -> str:
        rule, has_horizon = self._rule, 0 < self._horizon < math.inf
        if now - self._promise_at > rule.timeout:
            return "its promise is silent"
        if self._fault:
            return self._fault
        if now - self._walls_at > rule.timeout:
            return (
                self._why_no_walls
                or "no obstacles arrive (that node needs the parameter ground:=true)"
            )
        if rule.require_horizon and not has_horizon:
            return "its margins have no horizon; calibrate with --horizon-ms"
        if age < -AHEAD_S:
            return "its stamps are ahead of the guard's clock"
        if age > OTHER_CLOCK_S:
            return (
                "its stamps are of another clock; a simulator or `play --clock` needs use_sim_time"
            )
        if age > (self._horizon if has_horizon else rule.timeout):
            return (
                "the horizon of its obstacles has run out"
                if has_horizon
                else "its obstacles are too old"
            )
        return ""


def decide(watches: Sequence[Watch], now: float, stamp_now: int) -> Decision:
    decisions = [watch.decision(now, stamp_now) for watch in watches]
    if not any(watch.looks_ahead for watch in watches):
        decisions.append(Decision(0.0, 0.0, "no camera looks ahead"))
    slowest = min(decisions, key=lambda each: each.speed)
    return Decision(slowest.speed, min(each.clearance for each in decisions), slowest.cause)


def _number(values: dict[str, str], key: str) -> float:
    try:
        return float(values.get(key, 0))
    except ValueError:
        return math.nan
