"""Watches a stream for reasons against the promise. Times are seconds of a steady clock."""

import math
import threading
from collections import deque
from collections.abc import Sequence

import numpy as np

from cpod_ros.core.boxes import Detections
from cpod_ros.margins.drift_model import DriftModel
from cpod_ros.monitors.drift import DriftMonitor
from cpod_ros.monitors.frozen import FROZEN_FRAMES
from cpod_ros.monitors.promise_state import PromiseState, Reason

TIMEOUT_S, DEADLINE_S = 1.0, 0.5  # the nodes' defaults
RECENT_FRAMES, RATE_WINDOW_S = 200, 5.0
# Stamps that have never been nearer to now than this are another clock's, as in a played bag.
OTHER_CLOCK_S = 24 * 3600.0


class Health:
    """Any thread may call it. Each call is brief, so that the heartbeat never waits long."""

    def __init__(
        self,
        timeout: float = TIMEOUT_S,
        deadline: float = DEADLINE_S,
        frozen_frames: int = FROZEN_FRAMES,
    ) -> None:
        self._timeout, self._deadline, self.frozen_frames = timeout, deadline, frozen_frames
        self._lock = threading.Lock()
        self.received = self.published = self.dropped = self.failed = self.late = 0
        self._drift: DriftMonitor | None = None
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=RECENT_FRAMES)
        self.start_afresh()

    def start_afresh(self) -> None:
        """What was true before a pause shows nothing about now."""
        with self._lock:
            self._last_input = self._last_result = -math.inf
            self._waiting_since = math.inf
            self._faults: list[Reason] = []  # of the latest frame
            self._advice: Sequence[str] = ()
            self.knows_the_age = False

    def watch_drift(self, model: DriftModel | None) -> None:
        """An alarm outlasts a switch of margins that have the same monitor."""
        with self._lock:
            if model != (self._drift and self._drift.model):
                self._drift = DriftMonitor(model) if model else None

    def on_input(self, now: float, skipped: int = 0) -> None:
        with self._lock:
            self.received += 1
            self.dropped += skipped
            self._last_input, self._waiting_since = now, min(self._waiting_since, now)

    def on_skip(self) -> None:
        with self._lock:
            self.dropped += 1
            self._waiting_since = math.inf

    def on_failure(self, cause: str) -> None:
        with self._lock:
            self.failed += 1
            self._faults = [Reason("refused", f"frame refused: {cause}")]
            self._waiting_since = math.inf

    def on_answer(
        self,
        now: float,
        latency: float,
        age: float,
        detections: Detections,
        appearance: Sequence[float] = (),
        faults: Sequence[Reason] = (),
        advice: Sequence[str] = (),
        horizon: float = 0.0,
    ) -> None:
        """`latency` counts from the frame's arrival, and `age` from its stamp.

        `faults` and `advice` are what the caller has found. `horizon` is the margins', in seconds.
        """
        with self._lock:
            self.knows_the_age |= abs(age) < OTHER_CLOCK_S
            age = age if self.knows_the_age else math.nan
            self._faults = [*self._lateness(latency, age, horizon), *faults]
            self._advice = advice
            # A blinded frame is no sign of what the scene is like once the lens is free again.
            if self._drift and not any(reason.cause == "blinded" for reason in faults):
                self._drift.see(detections, appearance)
            self.published += 1
            self._last_result, self._waiting_since = now, math.inf
            self._recent.append((now, latency, age))

    def state(self, now: float) -> PromiseState:
        with self._lock:
            if now - self._last_input > self._timeout:
                text = "the input is silent" if self.received else "no input yet"
                return PromiseState((Reason("silent", text),))
            reasons = list(self._faults)
            causes = {reason.cause for reason in reasons}
            if "refused" not in causes and now - self._last_result > max(
                self._timeout, self._deadline
            ):
                text = "the last result is too old" if self.published else "no result yet"
                return PromiseState((Reason("no_result", text),))
            if "late" not in causes and 0 < self._deadline < now - self._waiting_since:
                reasons.append(self._missed_deadline)
            if self._drift and self._drift.alarm:
                drift = f"drift: {self._drift.alarm} than in calibration"
                reasons.append(Reason("drift", drift))
            return PromiseState(tuple(reasons), tuple(self._advice))

    def figures(self, now: float) -> dict[str, str]:
        with self._lock:
            recent = list(self._recent)
        times, latency, age = np.reshape(recent, (-1, 3)).T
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
        if not self._drift:
            return figures | {"drift": "not monitored"}
        is_fine = self._drift.model.level is not None
        return figures | {
            "drift": f"{self._drift.statistic:.2f}" if is_fine else "gross changes only"
        }

    @property
    def _missed_deadline(self) -> Reason:
        return Reason("late", f"missed the deadline of {self._deadline:g} s")

    def _lateness(self, latency: float, age: float, horizon: float) -> list[Reason]:
        if not self._deadline:
            return []
        if not (latency > self._deadline or abs(age) > self._deadline):
            if not horizon or not (latency > horizon or age > horizon):
                return []
            self.late += 1
            return [Reason("late", f"the frame is older than the horizon of {horizon * 1e3:g} ms")]
        self.late += 1
        if age < -self._deadline:
            return [
                Reason("late", "the stamps are ahead of the node's clock, so the age is unknown")
            ]
        return [self._missed_deadline]
