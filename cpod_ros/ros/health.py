"""Whether the promise applies right now, and why not. Times are seconds of a steady clock."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from cpod_ros.boxes import Detections
from cpod_ros.conformal.drift import IMAGE_FEATURES, DriftModel, DriftMonitor

OK, WARN, ERROR, STALE = range(4)  # diagnostic_msgs' levels
RECENT_FRAMES, RATE_WINDOW_S = 200, 5.0
BLIND_CONTRAST = math.log(3 + 1)  # a deviation of 3 grey levels
OTHER_CLOCK_S = 60.0  # stamps this far from now are another clock's, as in a played bag


class Health:
    def __init__(self, timeout: float, deadline: float, frozen_frames: int = 0) -> None:
        self._timeout, self._deadline, self._frozen_frames = timeout, deadline, frozen_frames
        self.received = self.published = self.dropped = self.failed = self.late = 0
        self.drift: DriftMonitor | None = None
        self._last_input = -math.inf
        self._waiting_since = math.inf
        self._failure, self._was_late, self._equal_frames = "", False, 0
        self._appearance: Sequence[float] = ()
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=RECENT_FRAMES)

    def watch_drift(self, model: DriftModel | None) -> None:
        self.drift = DriftMonitor(model) if model else None

    def on_input(self, now: float, skipped: int = 0) -> None:
        self.received += 1
        self.dropped += skipped
        self._last_input, self._waiting_since = now, min(self._waiting_since, now)

    def on_failure(self, cause: str) -> None:
        self.failed += 1
        self._failure, self._waiting_since = cause, math.inf

    def on_result(self, now: float, latency: float, age: float) -> None:
        """`latency` counts from the frame's arrival, `age` from its stamp."""
        age = age if abs(age) < OTHER_CLOCK_S else math.nan
        self.published += 1
        self._failure, self._waiting_since = "", math.inf
        self._was_late = 0 < self._deadline < (age if age > latency else latency)
        self.late += self._was_late
        self._recent.append((now, latency, age))

    def on_content(self, detections: Detections, appearance: Sequence[float]) -> None:
        is_same = bool(appearance) and appearance == self._appearance
        self._appearance, self._equal_frames = appearance, self._equal_frames * is_same + 1
        if self.drift:
            self.drift.see(detections, appearance)

    def state(self, now: float) -> tuple[int, list[str]]:
        """A level, and every reason why the promise does not apply."""
        if now - self._last_input > self._timeout:
            return STALE, ["the input is silent" if self.received else "no input yet"]
        faults = []
        if self._failure:
            faults.append(f"frame refused: {self._failure}")
        elif not self.published:
            return STALE, ["no result yet"]
        if self._was_late or 0 < self._deadline < now - self._waiting_since:
            faults.append(f"missed the deadline of {self._deadline:g} s")
        if self._appearance and self._appearance[IMAGE_FEATURES.index("contrast")] < BLIND_CONTRAST:
            faults.append("the image is blinded")
        if 0 < self._frozen_frames <= self._equal_frames and self._equal_frames > 1:
            faults.append("the image is frozen")
        level = ERROR if faults else OK
        if self.drift and self.drift.alarm:
            return level or WARN, [*faults, f"drift: {self.drift.alarm} than in calibration"]
        return level, faults

    def figures(self, now: float) -> dict[str, str]:
        times, latency, age = np.reshape(self._recent, (-1, 3)).T
        times = times[times > now - RATE_WINDOW_S]
        rate = (len(times) - 1) / (now - times[0]) if len(times) > 1 else 0.0
        figures = {"rate_hz": f"{rate:.1f}"}
        for name, values in (("latency", latency), ("age", age[np.isfinite(age)])):
            for percentile in (50, 99):
                value = (
                    f"{np.percentile(values, percentile) * 1e3:.2f}" if len(values) else "unknown"
                )
                figures[f"{name}_p{percentile}_ms"] = value
        counts = ("received", "published", "dropped", "failed", "late")
        figures |= {f"{name}_frames": str(getattr(self, name)) for name in counts}
        return figures | {"drift": f"{self.drift.statistic:.2f}" if self.drift else "not monitored"}
