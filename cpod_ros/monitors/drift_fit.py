"""Set the drift monitor's alarm level from clean driving. No labels are needed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cpod_ros.conformal.quantiles import exact, units_needed
from cpod_ros.core.boxes import Floats
from cpod_ros.margins.drift_model import ONLY_GROSS, DriftModel
from cpod_ros.monitors.drift import BOX_FEATURES, IMAGE_FEATURES, WINDOW

FALSE_ALARMS_AN_HOUR = 0.1
HOURS_NEEDED = units_needed(exact(FALSE_ALARMS_AN_HOUR))
FAST_SECONDS, SLOW_WINDOW, SLOW_SECONDS = 2.0, 300, 30.0
MIN_DEVIATION = 0.01


@dataclass(frozen=True)
class Drive:
    """One recording: a row of features for each frame, in order."""

    features: Floats
    seconds: float

    @property
    def hours(self) -> float:
        """A long drive shows no more of how drives differ than an hour of it does."""
        return min(self.seconds / 3600, 1.0)


def fit_drift(drives: Sequence[Drive], threshold: float) -> DriftModel:
    """Of H clean hours and a new one, each is as likely as any to hold the highest peak.

    So the r-th highest clean peak is passed in about r of H + 1 new hours.
    """
    units, hours = [drive.features for drive in drives], sum(drive.hours for drive in drives)
    usual = [_usual_range(column) for column in np.concatenate(units).T]
    missing = math.ceil((HOURS_NEEDED - hours) * 10) / 10
    gross = DriftModel(
        statement=(
            f"{ONLY_GROSS} To notice finer ones it needs {missing:g} more hours of clean driving. "
            "Add bags without labels; a recording counts for an hour at most."
        ),
        features=[*BOX_FEATURES, *IMAGE_FEATURES][: len(usual)],
        score_threshold=threshold,
        usual=usual,
    )
    rank = math.floor(FALSE_ALARMS_AN_HOUR * (hours + 1) + 1e-6)
    if not rank:
        return gross
    rate = sum(map(len, units)) / sum(drive.seconds for drive in drives)
    length = int(np.median([len(rows) for rows in units]))
    # The camera may be faster than the bags, so no mean here spans more time than it will there.
    fast = min(WINDOW, length, max(round(rate * FAST_SECONDS), 1))
    slow = min(SLOW_WINDOW, round(rate * SLOW_SECONDS))
    has_slow = fast < slow <= length
    mean, deviations, peaks = _peaks(units, [fast, slow] if has_slow else [fast])
    statement = (
        f"From {hours:.3g} hours: a false alarm in at most about {FALSE_ALARMS_AN_HOUR:.0%} of "
        f"new hours of such drives. An alarm withdraws the promise until {WINDOW} frames are calm."
    )
    fine = {
        "statement": statement,
        "level": float(np.sort(peaks)[-rank]),
        "mean": mean.tolist(),
        "deviation": deviations[0].tolist(),
        "window": min(WINDOW, length) if length > 1 else WINDOW,
        "slow_window": SLOW_WINDOW if has_slow else 0,
        "slow_deviation": deviations[1].tolist() if has_slow else [],
    }
    return gross.model_copy(update=fine)


def _usual_range(values: Floats) -> tuple[float, float]:
    """Without a box in any frame, nothing is known of scores and sizes, and any is usual."""
    known = values[np.isfinite(values)]
    return (round(known.min(), 4), round(known.max(), 4)) if len(known) else (-1e6, 1e6)


def _peaks(units: list[Floats], windows: list[int]) -> tuple[Floats, list[Floats], Floats]:
    """The features' mean, each window's deviation, and each unit's highest standardized mean."""
    known = sum(np.isfinite(rows).sum(axis=0) for rows in units)
    fill = sum(np.nansum(rows, axis=0) for rows in units) / np.maximum(known, 1)
    offsets = [np.nan_to_num(rows - fill) for rows in units]
    centres = np.array([rows.mean(axis=0) for rows in offsets])
    # Each unit is judged by the others' mean and deviation, as a new one will be by all.
    others_centre = _mean_of_the_others(centres)
    deviations, peaks = [], np.zeros(len(units))
    for window in windows:
        rolled = [_rolling(rows, window) for rows in offsets]
        first, second = (np.array([np.mean(r**power, axis=0) for r in rolled]) for power in (1, 2))
        others = _deviation(_mean_of_the_others(first), _mean_of_the_others(second))
        own = zip(rolled, others_centre, others, strict=True)
        peaks = np.maximum(peaks, [(np.abs(r - centre) / by).max() for r, centre, by in own])
        deviations.append(_deviation(first.mean(axis=0), second.mean(axis=0)))
    return fill + centres.mean(axis=0), deviations, peaks


def _mean_of_the_others(rows: Floats) -> Floats:
    return np.asarray((rows.sum(axis=0) - rows) / (len(rows) - 1))


def _rolling(rows: Floats, window: int) -> Floats:
    window = min(window, len(rows))
    sums = np.cumsum(np.vstack([rows[:1] * 0, rows]), axis=0)
    return np.asarray((sums[window:] - sums[:-window]) / window)


def _deviation(first: Floats, second: Floats) -> Floats:
    return np.sqrt(np.maximum(second - first**2, MIN_DEVIATION**2))
