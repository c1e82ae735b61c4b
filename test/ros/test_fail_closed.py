"""The nodes never say "clear road" or "the promise applies" when they cannot know it."""

import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.duration import Duration
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, RegionOfInterest
from vision_msgs.msg import Detection2D, Detection2DArray, Detection3DArray

from cpod_ros.core.boxes import Detections
from cpod_ros.margins.margins import Margins
from cpod_ros.margins.schema import CalibrationData
from cpod_ros.messages import cdr
from support.simulation import calibrated, stills

BOX = [10, 20, 110, 90]
WITH_A_LENS = Path(__file__).parents[1] / "release" / "8fe0d3f" / "box_distance.yaml"


def save_margins(path="m.yaml", level="box", **changes):
    made = calibrated(stills(np.random.default_rng(0), 50), alpha="0.1,0.3", level=level)
    Margins(made.contents.model_copy(update=changes)).save(path)
    return path


def message(classes=("car",), box=BOX, score=0.9):
    boxes = Detections.named([box] * len(classes), classes, [score] * len(classes))
    return cdr.write_boxes(cdr.BoxMessage(cdr.Header(5, "camera"), boxes, [""] * len(classes)))


def values(status):
    return {pair.key: pair.value for pair in status.values}


@pytest.fixture
def start(peer):
    def start(**more):
        usual = {"detector": "simulated", "timeout": 60, "deadline": 0}
        return peer.start("margin_node", **usual | {"margins": "m.yaml"} | more)

    save_margins()
    return start


def test_the_promise_beats_and_a_stopped_node_loses_its_lease(peer, start):
    process, states, alive = start(), peer.states(), []
    events = SubscriptionEventCallbacks(liveliness=lambda event: alive.append(event.alive_count))
    peer.node.create_subscription(
        DiagnosticStatus,
        f"{peer.name}/promise",
        lambda _: None,
        QoSProfile(depth=1, liveliness_lease_duration=Duration(seconds=1)),
        event_callbacks=events,
    )
    peer.publisher("detections", Detection2DArray).publish(message())
    peer.wait(lambda: alive[-1:] == [1] and sum(s.level == b"\0" for s in states) > 10)
    process.send_signal(signal.SIGSTOP)
    try:
        peer.wait(lambda: alive[-1] == 0)
    finally:
        process.send_signal(signal.SIGCONT)
    peer.wait(lambda: alive[-1] == 1)


def test_a_dead_camera_goes_stale_while_the_nodes_main_thread_is_stuck(peer, start):
    stuck = (
        "import os, time; from cpod_ros.ros.stream import Stream; tick = Stream.tick\n"
        "def slow(self):\n"
        "    with self.step.lock:\n"
        "        while os.path.exists('stuck'): time.sleep(0.05)\n"
        "    tick(self)\n"
        "Stream.tick = slow"
    )
    start(timeout=3, before=stuck)
    states = peer.states()
    peer.publisher("detections", Detection2DArray).publish(message())
    peer.wait(lambda: values(states[-1])["applies"] == "true")
    Path("stuck").touch()
    try:
        peer.wait(lambda: values(states[-1])["reasons"] == "silent")
    finally:
        Path("stuck").unlink()


def test_a_crowd_is_published_but_not_scored(peer, start):
    start()
    safety, crowd = peer.listen(), message(["car"] * 2000)
    for topic in ("detections", "ground_truth"):
        peer.publisher(topic, Detection2DArray).publish(crowd)
    peer.wait(lambda: safety)
    assert len(safety[0].detections) == 2000
    assert peer.diagnostics()["frames_too_crowded_to_score"] == "1"


def test_boxes_that_are_not_understood_never_become_an_empty_array(peer, start):
    start(margins=save_margins(source=CalibrationData(detector_classes=["car", "cone"])))
    safety, states = peer.listen(), peer.states()
    detector, bare = peer.publisher("detections", Detection2DArray), Detection2D()
    bare.bbox.size_x = bare.bbox.size_y = 50.0
    huge = Detection2D(results=bare.results)
    huge.bbox.size_x = sys.float_info.max
    for cause, sent in {
        "no class or no score": Detection2DArray(detections=[bare]),
        "the class '0'": message(["0", "car"]),
        "beyond 1,000,000": Detection2DArray(detections=[huge]),
        "the class 'vehicle\\x1b'": message(["vehicle\x1b"]),
        "a box has no class": message([""]),
        "shares of the image": message(box=[0.1, 0.2, 0.5, 0.9]),
    }.items():
        detector.publish(sent)
        peer.wait(lambda cause=cause: cause in states[-1].message)
    assert not safety and "\x1b" not in peer.log.read_text()
    detector.publish(message(["cone", "bus"]))
    peer.wait(lambda: safety and values(states[-1])["applies"] == "true")
    assert values(states[-1])["resolution"].startswith("unverified")


def test_a_class_number_is_published_by_its_name(peer, start):
    start(margins=save_margins(source=CalibrationData(class_map={"2": "car"})))
    safety = peer.listen()
    peer.publisher("detections", Detection2DArray).publish(message(["2", "7"]))
    peer.wait(lambda: safety)
    assert [box.results[0].hypothesis.class_id for box in safety[0].detections] == ["car"]


def test_the_true_image_size_is_checked_and_margins_for_another_are_refused(peer, start):
    start(margins=save_margins(resolutions=[(640, 360)]))
    safety, states = peer.listen(), peer.states()
    larger = save_margins("larger.yaml", resolutions=[(1280, 720)])
    assert "holds only for 1280x720" in peer.set(margins=larger).reason
    detector = peer.publisher("detections", Detection2DArray)
    camera = peer.publisher("camera_info", CameraInfo)

    def answer_with(**info):
        camera.publish(CameraInfo(width=1280, height=720, **info))
        peer.pause(0.5)
        before = len(safety)
        detector.publish(message())
        peer.wait(lambda: len(safety) > before or "refused" in states[-1].message)
        return len(safety) > before

    assert answer_with(binning_x=2, binning_y=2)
    assert answer_with(roi=RegionOfInterest(width=640, height=360))
    assert not peer.set(margins=larger).successful and values(states[-1])["resolution"] == "checked"
    assert not answer_with()
    assert peer.set(margins=larger).successful  # now that is the camera's size


def test_setting_alpha_keeps_the_loaded_margins_whatever_is_on_disk(peer, start):
    start()
    states = peer.states()
    save_margins(level="coordinate")
    assert peer.set(alpha=0.3).successful
    peer.wait(lambda: "70%" in values(states[-1])["promise"])
    assert "any one side" not in values(states[-1])["promise"].lower()


def test_a_default_set_while_unconfigured_reaches_the_cameras_without_their_own(peer, start):
    start(autostart=False, cameras="[front,rear,left]", **{"rear.alpha": 0.0})
    assert peer.set(**{"left.alpha": 0.1}).successful and peer.set(alpha=0.3).successful
    request = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_CONFIGURE))
    assert peer.call("change_state", ChangeState, request).success
    for camera, chance in (("front", "70%"), ("rear", "90%"), ("left", "90%")):
        states = peer.states(f"{camera}/")
        peer.wait(lambda states=states: states)
        assert chance in values(states[-1])["promise"]


def test_without_camera_info_the_lens_in_the_margins_serves(peer, start):
    start(margins=WITH_A_LENS, ground=True, camera_height=1.5)
    walls, states = peer.listen("obstacles", Detection3DArray), peer.states()
    peer.publisher("detections", Detection2DArray).publish(message(box=[900, 150, 1000, 205]))
    peer.wait(lambda: walls and values(states[-1])["applies"] == "true")
    assert 6 < walls[0].detections[0].results[0].pose.pose.position.x < 10  # 10 m on flat ground


@pytest.mark.parametrize("step", ["start", "activate"])
def test_an_unexpected_exception_is_logged_and_fails_the_start(peer, start, step):
    broken = f"from cpod_ros.ros.stream import Stream; Stream.{step} = lambda self: 1 / 0"
    assert start(before=broken).wait(60) == 2
    assert "error: unexpected ZeroDivisionError" in peer.log.read_text()


def test_one_camera_needs_no_brackets_and_a_slip_in_its_parameters_is_refused(peer, start):
    assert start(cameras="front", **{"front.camera_pich": 3.0}).wait(60) == 2
    assert "front.camera_pich (the nearest is front.camera_pitch)" in peer.log.read_text()
