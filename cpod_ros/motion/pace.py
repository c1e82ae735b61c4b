"""Thin a bag's frames to the rate that the robot will manage."""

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
