import numpy as np
import pytest

from cpod_ros import Detections, Lens, Mount
from cpod_ros.ground.view import View

LENS, HEIGHT = Lens(size=(640, 360), focal=(460, 460), centre=(320, 180)), 0.5
VIEW = View(LENS, Mount(HEIGHT), 2.0, 100.0)


def person(ahead, left=0.0, hidden_below=0.0, name="person"):
    corners = np.array([-left - 0.25, HEIGHT - 1.75, -left + 0.25, HEIGHT - hidden_below])
    box = corners / ahead * 460 + LENS.centre * 2
    return Detections.named([box.clip(0, LENS.size * 2)], [name])


@pytest.mark.parametrize("ahead", [1, 2, 4, 8])
@pytest.mark.parametrize("hidden_below", [0.4, 0.65, 1.2])
@pytest.mark.parametrize("left", [0, 0.3])
def test_someone_whose_legs_are_hidden_is_not_put_far_away(ahead, hidden_below, left):
    found = person(ahead, left, hidden_below)
    for bounds in (
        VIEW.bounds_by_assumption(found, found.xyxy),
        VIEW.bounds_without_margins(found),
    ):
        assert 0.1 <= bounds.distance[0] <= 1.3 * ahead
        assert bounds.ends[0, 0] <= 1.3 * max(left - 0.25, 0) + 1e-9


def test_a_whole_box_keeps_its_bound_and_one_of_an_unknown_class_is_not_50_m_wide():
    found = person(5)
    plain = VIEW.bounds(found.xyxy, found.xyxy)
    assert VIEW.bounds_by_assumption(found, found.xyxy).distance == plain.distance
    found = person(1, hidden_below=0.65, name="worker")
    assert VIEW.bounds_by_assumption(found, found.xyxy).distance < 1


def test_a_torso_that_is_too_large_for_its_distance_stops_a_vehicle():
    found = person(1, hidden_below=0.65)
    assert VIEW.bounds(found.xyxy, found.xyxy).distance == pytest.approx(100)
    assert VIEW.bounds_by_assumption(found, found.xyxy).distance < 0.5
