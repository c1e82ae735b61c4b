import numpy as np
import pytest

from cpod_ros.monitors.drift import DriftMonitor
from cpod_ros.monitors.drift_fit import Drive, fit_drift
from support.studies.drift import Streets, false_alarms_an_hour, peak


@pytest.mark.slow
def test_ten_clean_hours_give_a_false_alarm_in_about_one_new_hour_of_ten():
    assert 0.03 < false_alarms_an_hour(drives=30, minutes=20, calibrations=60, hours=8) <= 0.11


def test_the_simulations_peak_is_the_monitors():
    rng = np.random.default_rng(0)
    model, rows = Streets().monitor(rng, 10, 3600), Streets().drive(rng, 100).features
    monitor = DriftMonitor(model)
    highest = max(monitor.update(row) or monitor.statistic for row in rows)
    assert model.slow_window and highest == pytest.approx(peak(model, rows))


def test_a_shift_raises_an_alarm_that_clears_and_a_small_one_shows_when_it_lasts():
    model = Streets().monitor(np.random.default_rng(0), 60, 600)
    monitor = DriftMonitor(model)
    assert "10% of new hours" in model.statement
    small = -1.1 * model.level * model.slow_deviation[3]
    for shift, frames, alarm in [
        (0, 45, ""), (-7, 45, "brightness is lower"), (0, 45, ""),
        (small, 100, ""), (small, 250, "brightness is lower"),
    ]:  # fmt: skip
        for _ in range(frames):
            monitor.update(model.mean + np.array([0, np.nan, np.nan, shift, 0, 0]))
        assert monitor.alarm == alarm


@pytest.mark.parametrize(
    ("drives", "hours", "more"), [(1, 0.1, "8.9"), (3, 0.5, "7.5"), (10, 0.05, "8.5"), (2, 5, "7")]
)
def test_with_too_little_driving_it_says_how_much_more_a_finer_change_takes(drives, hours, more):
    model = Streets().monitor(np.random.default_rng(0), drives, hours * 3600, rate=2)
    assert model.level is None and f"needs {more} more hours" in model.statement
    assert "%" not in model.statement


@pytest.mark.parametrize(
    ("change", "frames", "alarm"),
    [
        ([0, 0, 0, -0.9, 0, 0], 4, "brightness is lower"),
        ([0, 0, 0, 0, 0, -0.9], 4, "sharpness is lower"),
        ([0, -0.35, 0, 0, 0, 0], 4, "score is lower"),
        ([0, 0, 0, -0.9, 0, 0], 3, ""),  # a flicker
        ([0, -0.1, 0.5, -0.3, 0.3, 0.3], 100, ""),
        ([-1.1, np.nan, np.nan, 0, 0, 0], 100, ""),  # an empty road
    ],
)
def test_a_few_frames_are_enough_to_know_a_gross_change(change, frames, alarm):
    usual = np.array([1.1, 0.9, 4.0, 4.5, 3.5, -2.0])
    rows = usual + np.random.default_rng(0).normal(0, 0.02, (10, 6))
    monitor = DriftMonitor(fit_drift([Drive(rows, 1.0)], 0.5))
    for _ in range(frames):
        monitor.update(usual + change)
    assert monitor.alarm == alarm
