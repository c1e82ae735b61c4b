"""Drift alarms: false ones on simulated drives, true ones on night, blur and a covered lens."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.signal import lfilter

from cpod_ros.margins.drift_model import DriftModel
from cpod_ros.monitors.drift_fit import Drive, fit_drift

RATE, SCENE_SECONDS, BLUR_SIGMA = 10, 3, 3


@dataclass(frozen=True)
class Streets:
    """Simulated features. Half of their variance lies between drives, and half is a slow wander."""

    mean: Any = field(default_factory=lambda: np.zeros(6))
    covariance: Any = field(default_factory=lambda: np.eye(6))

    def drive(self, rng: np.random.Generator, seconds: float, rate: float = RATE) -> Drive:
        keep = np.exp(-1 / (SCENE_SECONDS * rate))
        level, start = rng.normal(size=(2, 6))
        steps = rng.normal(0, np.sqrt(1 - keep**2), (round(seconds * rate), 6))
        wander = lfilter([1], [1, -keep], steps, axis=0, zi=keep * start[None])[0]
        mixing = np.linalg.cholesky(self.covariance / 2)
        return Drive(self.mean + (level + wander) @ mixing.T, seconds)

    def monitor(
        self, rng: np.random.Generator, drives: int, seconds: float, rate: float = RATE
    ) -> Any:
        return fit_drift([self.drive(rng, seconds, rate) for _ in range(drives)], 0.5)


def peak(model: DriftModel, rows: Any) -> float:
    """The monitor's highest statistic over a drive, without its loop over frames."""
    sums = np.cumsum(np.vstack([rows[:1] * 0, rows - model.mean]), axis=0)
    means = ((model.window, model.deviation), (model.slow_window, model.slow_deviation))
    return max(np.abs((sums[n:] - sums[:-n]) / n / by).max() for n, by in means if n)


def false_alarms_an_hour(drives: int, minutes: int, calibrations: int, hours: int) -> float:
    """The share of fresh hours, made of drives like the calibration's, that raise an alarm."""
    rng, streets, alarms = np.random.default_rng(0), Streets(), []
    for _ in range(calibrations):
        model = streets.monitor(rng, drives, minutes * 60)
        for _ in range(hours):
            hour = (streets.drive(rng, minutes * 60) for _ in range(60 // minutes))
            alarms.append(any(peak(model, each.features) > model.level for each in hour))
    return float(np.mean(alarms))
