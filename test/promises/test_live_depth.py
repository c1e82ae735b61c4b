from dataclasses import replace

import numpy as np
import pytest

from cpod_ros import Camera, Detections, Margins, Options, Topics, calibrate, evaluate, replay
from cpod_ros.core.camera import Mount
from cpod_ros.core.transforms import Transforms
from cpod_ros.step.depth_feed import DepthFeed
from cpod_ros.step.rangefinder import Rangefinder
from cpod_ros.support.errors import FrameError
from support.room import CAMERA_HEIGHT, Room
from support.studies.over_time import DETECTOR, INPUTS

pytestmark = pytest.mark.slow
OPTIONS = Options(score="multiplicative")
AT_THE_BOTTOM = Detections.named([[220, 100, 420, 480]], ["person"])


@pytest.fixture(scope="module")
def room_margins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    bags = [Room(seed, "aligned").write(folder / f"room_{seed}") for seed in range(45)]
    return calibrate(bags, DETECTOR, (), OPTIONS, INPUTS, camera=Camera())


def replayed(room, margins, topics=INPUTS.topics):
    """Each bound over the truth."""
    frames = replay(room.write(), None, margins, topics)
    return np.array([f.answer.distances.distance / room.truth(n) for n, f in enumerate(frames)])


def test_the_bound_holds_and_is_tight_with_depth_and_holds_without(room_margins):
    rooms = [Room(seed, "aligned") for seed in range(100, 130)]
    with_depth = np.array([replayed(room, room_margins) for room in rooms])
    without = Topics(detections="/detections", ranges="none")
    by_camera = np.array([replayed(room, room_margins, without) for room in rooms])
    assert np.mean(with_depth <= 1) >= 0.9 and np.quantile(with_depth, 0.1) > 0.95
    assert np.mean(by_camera <= 1) >= 0.9 and np.median(by_camera) < np.median(with_depth) - 0.02


def test_evaluate_judges_the_bounds_that_replay_gives(room_margins):
    room = Room(100, "aligned", in_3d=True)
    ratio, is_near = replayed(room, room_margins), [room.truth(n) < 5 for n in range(4)]
    figures = evaluate("room_100", None, room_margins, INPUTS).figures.classes["person"].distance
    found = figures.with_depth["read at 0 to 5 m"].median_ratio
    assert found == pytest.approx(np.median(ratio[np.array(is_near)]))


@pytest.mark.parametrize(
    "fault", [{"dark": (0, 1, 2)}, {"unit": 0.0002}, {"unit": 0.0008}, {"early_ms": 50}]
)
def test_holes_another_unit_and_late_images_leave_the_cameras_bound(room_margins, fault):
    by_camera = replayed(Room(100, None), room_margins)
    assert replayed(Room(100, "aligned", **fault), room_margins) == pytest.approx(by_camera)


def test_hidden_legs_that_calibration_never_saw_are_not_placed_far_away(room_margins):
    rooms = [Room(seed, None, frames=1, hidden_m=0.7) for seed in range(100, 120)]
    ratio = np.array([replayed(room, room_margins)[0, 1] for room in rooms])
    assert np.mean(ratio <= 1) >= 0.9 and ratio.min() > 0.4


def test_dead_depth_withdraws_the_promise_only_where_the_camera_alone_has_none(room_margins):
    room, feed = Room(100, "aligned"), DepthFeed(Transforms())
    rangefinder = Rangefinder(lambda _: Mount(CAMERA_HEIGHT), depth=feed)

    def view(found):
        return rangefinder.view(room.header(0), None, None, room_margins, found)

    assert not view(room.detected(0)).depth and rangefinder.values["depth"].startswith("none: no")
    with pytest.raises(FrameError, match=r"only depth is calibrated for a person \(cut off"):
        view(AT_THE_BOTTOM)
    feed.take(room.header(0), replace(room.depth_image(0), data=b""))
    assert not view(room.detected(0)).depth and "cannot be used" in rangefinder.values["depth"]
    feed.take(room.header(0), room.depth_image(0))
    assert view(AT_THE_BOTTOM).depth and rangefinder.values["depth"] == "used"
    assert not view(room.detected(3)).depth and "stays the same" in rangefinder.values["depth"]


def test_a_camera_on_a_joint_has_distances_as_far_as_it_swung_in_calibration():
    bags = [Room(seed, "scan", nodding=2).write() for seed in range(25)]
    calibrate(bags, DETECTOR, (), OPTIONS, INPUTS, camera=Camera()).save("m.yaml")
    margins = Margins.load("m.yaml")
    assert margins.contents.ground.swing == (0, 3, 0)
    ratio = np.array([replayed(Room(seed, None, nodding=2), margins) for seed in range(100, 110)])
    assert np.mean(ratio <= 1) >= 0.9 and np.median(ratio) > 0.85
    states = [
        f.state for f in replay(Room(100, None, nodding=3).write(), None, margins, INPUTS.topics)
    ]
    assert [state.applies for state in states] == [True, True, True, False]
    assert "pitch is 9.0°" in str(states[-1])
