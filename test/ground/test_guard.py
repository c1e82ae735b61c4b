import math

import numpy as np
import pytest

from cpod_ros.ground.braking import Corridor, stoppable_speed
from cpod_ros.ground.guard import Rule, Watch, decide
from cpod_ros.ground.walls import THICKNESS_M, Walls

CORRIDOR = Corridor(width=2, bumper_x=1, length=10)
RULE = Rule(
    CORRIDOR, braking=2, reaction=0.2, standoff=0.5, approach_speed=0, crawl_speed=0.3, timeout=0.5
)
APPLIES = {"applies": "true", "reasons": "", "horizon_ms": "200"}


def walls(*ends, yaw=0, is_open=False):
    return Walls(
        np.reshape(ends, (-1, 2, 2)).astype(float),
        np.full(len(ends), math.radians(yaw)),
        np.full(len(ends), is_open),
    )


def watching(seen=None, values=APPLIES):
    watch = Watch("front", RULE)
    watch.on_promise(0, "the text", values)
    watch.on_walls(0, 0, seen or walls([(6, -1), (6, 1)]))
    return watch


@pytest.mark.parametrize(
    ("seen", "clearance"),
    [
        (walls(), 10),
        (walls([(30, -1), (30, 1)]), 10),
        (walls([(6, -5), (6, 5)], [(4, 0.9), (4, 3)]), 3),
        (walls([(4, 1.1), (4, 3)], [(2, -3), (2, -1.1)]), 10),
        (walls([(0.1, -0.1), (0.1, -0.05)]), 0),
        (walls([(8, -3), (2, 3)], yaw=45), 3),  # it leaves the corridor at (4, 1)
        (walls([(-3, 1), (-3, -1)], yaw=180), 10),
        (walls([(5, 0), (5, 0)]), 4),
        (walls([(5, 0.5), (5, 2)], is_open=True), 0),
        (walls([(5, 1.5), (5, 2)], is_open=True), 10),
    ],
)
def test_clearance_is_from_the_bumper_to_the_nearest_wall_in_the_corridor(seen, clearance):
    assert CORRIDOR.clearance(seen) == pytest.approx(clearance)
    sent = seen.centres, seen.yaw, np.full(len(seen.yaw), THICKNESS_M), seen.widths, seen.is_open
    assert Walls.from_boxes(*sent).ends == pytest.approx(seen.ends)


def test_from_the_limit_a_vehicle_stops_at_the_standoff():
    speed = watching().decision(0.1, 10**8).speed
    assert speed * (0.2 + 0.1) + speed**2 / (2 * 2) == pytest.approx(5 - 0.5)
    assert stoppable_speed(-1, 2, 0.2) == 0


@pytest.mark.parametrize(
    ("values", "now", "age", "cause"),
    [
        (APPLIES, 0.6, 0.1, "promise is silent"),
        (APPLIES, 0.1, 0.21, "horizon of its obstacles has run out"),
        (APPLIES, 0.1, -1, "ahead of the guard's clock"),
        (APPLIES | {"horizon_ms": "0"}, 0.1, 0.1, "no horizon"),
        (APPLIES | {"horizon_ms": "nan"}, 0.1, 0.1, "no horizon"),
        (APPLIES | {"applies": "false", "reasons": "blinded,drift"}, 0.1, 0.1, "the text"),
        (APPLIES | {"camera_y": "1.2"}, 0.1, 0.1, "outside corridor_width"),
        (APPLIES, 0.1, 1e8, "use_sim_time"),
        ({}, 0.1, 0.1, "the text"),
    ],
)
def test_any_doubt_means_stop_even_if_another_camera_is_well(values, now, age, cause):
    well = watching()
    well.on_promise(now, "", APPLIES)
    well.on_walls(now, age * 1e9, walls())
    decision = decide([well, watching(values=values)], now, age * 1e9)
    assert (decision.speed, decision.clearance) == (0, 0) and cause in decision.cause


def test_drift_alone_means_a_crawl():
    drifting = APPLIES | {"applies": "false", "reasons": "drift"}
    assert watching(values=drifting).decision(0, 0).speed == 0.3


def test_the_empty_road_of_a_blinded_frame_does_not_count_once_the_promise_is_back():
    watch = watching()
    watch.on_promise(0, "blinded", {"applies": "false"})
    watch.on_walls(0, 0, walls())
    watch.on_promise(0, "", APPLIES)
    assert watch.decision(0, 0).speed == 0
    watch.on_walls(0, 0, walls())
    assert watch.decision(0, 0).clearance == 10
    watch.on_walls(0, 0, walls([(math.nan, 0), (1, 1)]))
    assert "no finite position" in watch.decision(0, 0).cause


def test_a_camera_that_looks_back_does_not_release_the_vehicle_by_itself():
    rear = watching(walls(), APPLIES | {"camera_yaw": "180.0"})
    assert decide([rear], 0, 0).cause == "no camera looks ahead"
    assert decide([rear, watching()], 0, 0).speed > 0
