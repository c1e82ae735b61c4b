"""Thin frames to one rate, in calibration and on the robot alike."""

import math

EARLY = 0.9  # stamps jitter, so a frame that is nearly due is taken


class Pace:
    def __init__(self, rate_hz: float | None) -> None:
        self._period = EARLY * 1e9 / rate_hz if rate_hz else 0.0
        self._last: int | None = None

    def takes(self, stamp: int) -> bool:
        """Call for each frame in turn."""
        if self._last is not None and 0 <= stamp - self._last < self._period:
            return False
        self._last = stamp
        return True

    def period_after(self, period_ms: float) -> float:
        """Of the frames that it takes from a steady camera."""
        return period_ms * math.ceil(self._period / 1e6 / max(period_ms, 1e-3))
