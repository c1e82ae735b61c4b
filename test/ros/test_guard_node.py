"""A real safety_node and a real guard, each in its own process."""

import signal
import time
from types import SimpleNamespace

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Bool, Float64

from cpod_ros import Detector, Inputs, Options, calibrate
from cpod_ros.demo.street import drive
from cpod_ros.recordings.images.media import as_raw

IMAGES = [as_raw(frame.image) for frame in drive(100, 2)]
BLACK = as_raw(np.zeros((360, 640, 3), np.uint8))
LENS = CameraInfo(width=640, height=360, k=[520.0, 0.0, 320.0, 0.0, 520.0, 165.0, 0.0, 0.0, 1.0])
TIMEOUT_S, RATE = 1.0, 20


@pytest.fixture(scope="module")
def margins(street, work):
    made = calibrate(
        street.bags,
        Detector(street.model),
        "car",
        Options(horizon_ms=100, alpha=0.3),
        Inputs(drift=False),
    )
    # The test machine's pace is not the product's, so these pretend to suit any.
    contents = made.contents
    changes = {
        "method": contents.method.model_copy(update={"horizon_ms": 1500}),
        "tracking": contents.tracking.model_copy(update={"gap_ms": (0, 1e6)}),
    }
    type(made)(contents.model_copy(update=changes)).save(work / "horizon.yaml")
    return work / "horizon.yaml"


@pytest.fixture
def rig(peer, street, margins):
    detector = peer.start(
        model=street.model,
        margins=margins,
        ground=True,
        camera_height=1.5,
        camera_x=3.0,
        deadline=1.0,
    )
    camera, lens = peer.publisher(), peer.publisher("camera_info", CameraInfo)
    guard = peer.start(
        "guard_node", timeout=TIMEOUT_S, rate=RATE, corridor_width=0.01, standoff=0.0
    )
    feed = SimpleNamespace(images=IMAGES, age_ns=0, count=0)

    def send():
        feed.count += 1
        lens.publish(LENS)
        peer.send(camera, feed.images[feed.count % len(feed.images)], time.time_ns() - feed.age_ns)

    stops, status = peer.listen("stop", Bool), peer.listen("status", DiagnosticStatus)
    peer.wait(lambda: stops and status)
    assert stops[-1].data  # before any frame
    peer.node.create_timer(0.1, send)
    return SimpleNamespace(detector=detector, guard=guard, feed=feed, stops=stops, status=status)


def decisions_until_a_stop(peer, rig, fault, cause):
    """Counted in the guard's own beats, so that a busy machine does not fail the test."""
    peer.wait(lambda: not any(stop.data for stop in rig.stops[-5:]))
    before = len(rig.stops)
    fault()
    peer.wait(lambda: rig.stops[-1].data and cause in rig.status[-1].message)
    return [stop.data for stop in rig.stops[before:]].index(True)


def test_a_blinded_late_stopped_or_killed_detector_gives_a_stop_within_the_timeout(peer, rig):
    brakes, feed, detector = peer.listen("brake", Twist), rig.feed, rig.detector
    faults = [
        (
            "blinded",
            lambda: setattr(feed, "images", [BLACK]),
            lambda: setattr(feed, "images", IMAGES),
        ),
        (
            "deadline",
            lambda: setattr(feed, "age_ns", 2 * 10**9),
            lambda: setattr(feed, "age_ns", 0),
        ),
        (
            "silent",
            lambda: detector.send_signal(signal.SIGSTOP),
            lambda: detector.send_signal(signal.SIGCONT),
        ),
        ("silent", detector.kill, lambda: peer.processes.remove(detector) or detector.wait()),
    ]
    for cause, fault, cure in faults:
        try:
            assert decisions_until_a_stop(peer, rig, fault, cause) <= TIMEOUT_S * RATE + 4
        finally:
            cure()
    assert brakes and all(brake == Twist() for brake in brakes)


def test_the_limit_follows_the_clearance_and_nav2_never_hears_zero(peer, rig):
    limits = peer.listen("speed_limit", pytest.importorskip("nav2_msgs.msg").SpeedLimit)
    speeds, clearances = peer.listen("max_speed", Float64), peer.listen("clearance", Float64)
    peer.wait(
        lambda: (
            all(each and each[-1].data for each in (speeds, clearances))
            and limits[-1].speed_limit > 1
        )
    )
    speed, clearance = speeds[-1].data, clearances[-1].data
    assert 3 < clearance <= 10 and 0 < speed * 0.2 + speed**2 / 4 < clearance + 0.5
    assert not peer.set(braking=9.0).successful
    rig.guard.terminate()
    peer.wait(lambda: "ending" in rig.status[-1].message and rig.stops[-1].data)
    assert all(limit.speed_limit > 0 and not limit.percentage for limit in limits)


@pytest.mark.parametrize(
    ("parameters", "message"), [({"braking": 0.0}, "braking"), ({"sources": "['a b']"}, "sources")]
)
def test_it_refuses_to_start_in_one_line(peer, parameters, message):
    assert peer.start("guard_node", **parameters).wait(60) == 2
    assert f"error: parameter {message}" in peer.log.read_text()
