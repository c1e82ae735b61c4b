import numpy as np
import pytest
from drift import Streets, false_alarms_an_hour, peak

from cpod_ros.monitors.drift import DriftMonitor


@pytest.mark.slow
def test_ten_clean_hours_give_a_false_alarm_in_about_one_new_hour_of_ten():
    assert 0.03 < false_alarms_an_hour(drives=30, minutes=20, calibrations=60, hours=8) <= 0.11


def test_the_simulations_peak_is_the_monitors():
    rng = np.random.default_rng(0)
    model, rows = Streets().monitor(rng, 10, 100), Streets().drive(rng, 100).features
    monitor = DriftMonitor(model)
    highest = max(monitor.update(row) or monitor.statistic for row in rows)
    assert model.slow_window and highest == pytest.approx(peak(model, rows))


def test_a_shift_raises_an_alarm_that_clears_and_a_small_one_shows_when_it_lasts():
    model = Streets().monitor(np.random.default_rng(0), 60, 600)
    monitor = DriftMonitor(model)
    assert not model.only_advises and "10% of new hours" in model.statement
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
def test_with_too_little_driving_it_only_advises_and_says_how_much_more(drives, hours, more):
    model = Streets().monitor(np.random.default_rng(0), drives, hours * 3600, rate=2)
    assert model.only_advises and f"needs {more} more hours" in model.statement
    assert "%" not in model.statement
