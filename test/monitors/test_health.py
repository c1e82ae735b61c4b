import pytest

from cpod_ros.core.boxes import Detections
from cpod_ros.margins.drift_model import DriftModel
from cpod_ros.monitors.health import Health
from cpod_ros.monitors.promise_state import PromiseState

NOTHING = Detections.named([], [])


def causes(health, now):
    return [reason.cause for reason in health.state(now).reasons]


def answered(health, now=0, latency=0.01, age=0.01):
    health.on_input(now)
    health.on_answer(now, latency, age, NOTHING)
    return causes(health, now)


def test_the_promise_is_off_until_a_result_shows_otherwise():
    health = Health(timeout=1, deadline=0)
    assert not PromiseState().applies and causes(health, 0) == ["silent"]
    health.on_input(0)
    assert causes(health, 0) == ["no_result"] and answered(health) == []
    health.on_input(5)  # the first after a silence
    assert causes(health, 5) == ["no_result"] and answered(health, 5) == []
    health.start_afresh()
    assert not health.state(5).applies


@pytest.mark.parametrize(
    ("ages", "is_late"),
    [
        ([0.1], False),
        ([0.3], True),
        ([70], True),
        ([-70], True),
        ([1e8], False),  # another clock's, as in a played bag
        ([0.1, 1e8], True),
    ],
)
def test_lateness_is_judged_by_age_unless_the_stamps_are_another_clocks(ages, is_late):
    health = Health(timeout=1, deadline=0.2)
    assert [answered(health, age=age) for age in ages][-1] == ["late"] * is_late
    assert answered(health, latency=0.3, age=ages[-1]) == ["late"]


@pytest.mark.parametrize(("deadline", "meanwhile"), [(0.2, ["late"]), (0, [])])
def test_a_hung_network_is_noticed_while_frames_keep_coming(deadline, meanwhile):
    health, seen = Health(timeout=1, deadline=deadline), []
    answered(health)
    for now in (0.1, 0.5, 1.5):
        health.on_input(now)
        seen.append(causes(health, now))
    assert seen == [[], meanwhile, ["no_result"]]


def test_drift_withdraws_the_promise():
    health = Health(timeout=1, deadline=0)
    model = DriftModel(statement="", features=["count"], score_threshold=0.5, usual=[(2, 3)])
    health.watch_drift(model)
    assert [answered(health) for _ in range(4)] == [[], [], [], ["drift"]]
    assert health.state(0).level == 1 and "count is lower" in str(health.state(0))


@pytest.mark.parametrize(("age", "reasons"), [(0.19, []), (0.21, ["late"])])
def test_a_box_whose_horizon_has_run_out_is_late(age, reasons):
    health = Health(timeout=1, deadline=0.5)
    health.on_input(0)
    health.on_answer(0, 0.01, age, NOTHING, horizon=0.2)
    assert causes(health, 0) == reasons
