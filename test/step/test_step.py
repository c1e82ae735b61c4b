"""The step that the nodes and `replay` share, without ROS."""

import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from cpod_ros.core.boxes import Detections
from cpod_ros.margins.margins import Margins
from cpod_ros.messages.cdr import BoxMessage, Header
from cpod_ros.monitors.health import Health
from cpod_ros.step.from_boxes import BoxFrame, BoxPipeline
from cpod_ros.step.rangefinder import Rangefinder
from cpod_ros.step.step import Now, Step
from cpod_ros.support.errors import FrameError

WITH_A_LENS = Margins.load(Path(__file__).parents[1] / "release" / "8fe0d3f" / "box_distance.yaml")
GROUND = WITH_A_LENS.contents.ground
TEN_METRES_AWAY = [900, 150, 1000, 205]


def frame(size=GROUND.lens.size, stamp=0):
    boxes = Detections.named([TEN_METRES_AWAY] * 2, ["car"] * 2, [0.001, 0.9])
    header = Header(stamp, "camera")
    return BoxFrame(header, size, None, BoxMessage(header, boxes, ["faint", "clear"]))


def only_for(size):
    return Margins(WITH_A_LENS.contents.model_copy(update={"resolutions": [size]}))


def step_of(pipeline=None, **more):
    step = Step(pipeline or BoxPipeline(WITH_A_LENS), Health(), lambda: Now(0.0, 0), **more)
    step.health.on_input(0.0)
    return step


def test_a_frame_gives_boxes_their_ids_distances_and_the_promises_state():
    answer = step_of(rangefinder=Rangefinder(lambda _: GROUND.mount))(frame(), 0.0)
    assert np.array_equal(answer.boxes.xyxy, WITH_A_LENS.apply(frame().message.boxes).xyxy)
    assert answer.ids == ["clear"] and answer.state.applies
    assert 6 < answer.distances.distance[0] < 10
    assert step_of()(frame(), 0.0).distances is None


def test_a_camera_info_without_a_size_leaves_the_margins_lens():
    step = step_of(rangefinder=Rangefinder(lambda _: GROUND.mount))
    step.camera_info = SimpleNamespace(width=0, height=0, k=[700, 0, 600, 0, 700, 180, 0, 0, 1])
    assert step(frame(), 0.0).view.lens == GROUND.lens


def test_without_a_pose_there_are_boxes_but_no_distances_and_no_promise():
    def no_pose(header):
        raise FrameError(f"no transform from '{header.frame_id}'")

    answer = step_of(rangefinder=Rangefinder(no_pose))(frame(), 0.0)
    assert len(answer.boxes) == 1 and answer.distances is None
    assert str(answer.state).endswith("no distances: no transform from 'camera'")


@pytest.mark.parametrize(("stamp", "arrival"), [(-(10**9), 0.0), (0, -1.0)])
def test_an_old_or_slow_frame_is_answered_as_late(stamp, arrival):
    (reason,) = step_of()(frame(stamp=stamp), arrival).state.reasons
    assert reason.cause == "late"


def test_a_refused_frame_publishes_nothing_and_withdraws_the_promise():
    step, published = step_of(BoxPipeline(only_for(GROUND.lens.size))), []
    step(frame(), 0.0, published.append)
    with pytest.raises(FrameError) as refusal:
        step(frame(size=(64, 48)), 0.0, published.append)
    step.refuse(refusal.value)
    assert len(published) == 1 and step.frame_size == (64, 48)
    assert "frame refused: the resolution is 64x48" in str(step.health.state(0.0))


def test_margins_that_are_switched_during_the_slow_part_decide_the_frame():
    class Slow(BoxPipeline):
        def look(self, frame):
            switching = threading.Thread(target=step.switch, args=[BoxPipeline(only_for((64, 48)))])
            switching.start()
            switching.join(10)

    step = step_of(Slow(WITH_A_LENS))
    with pytest.raises(FrameError, match="holds only for 64x48"):
        step(frame(), 0.0)
