from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2DArray

from cpod_ros import calibrate, replay
from cpod_ros.core.boxes import Detections
from cpod_ros.margins.margins import Margins
from cpod_ros.messages import cdr
from support.simulation import calibrated, stills
from support.studies.over_time import CASES, DETECTOR, INPUTS, calibration_bags
from support.traffic import traffic, write_traffic

WITHOUT_ONNX = "import sys; sys.modules['onnxruntime'] = sys.modules['onnx'] = None"
BOXES = Detections.named([[10, 20, 110, 90]] * 3, ["bus", "Car", "car"], [0.9, 0.8, 0.2])


@pytest.fixture
def margins():
    contents = calibrated(stills(np.random.default_rng(0), 50), two_sided=True).contents
    Margins(contents.model_copy(update={"resolutions": [(640, 360)]})).save("m.yaml")
    return Margins.load("m.yaml")


def test_it_grows_another_nodes_boxes_without_onnx_and_says_what_is_unverified(peer, margins):
    peer.start(
        "margin_node", margins="m.yaml", detector="simulated", timeout=60, before=WITHOUT_ONNX
    )
    safety, inner, states = peer.listen(), peer.listen("inner_boxes"), peer.states()
    detector = peer.publisher("detections", Detection2DArray)
    message = cdr.write_boxes(cdr.BoxMessage(cdr.Header(5, "camera"), BOXES, ["a", "b", "c"]))
    detector.publish(message[:-30])
    detector.publish(message)
    peer.wait(lambda: safety and inner)
    found, result = cdr.read_boxes(serialize_message(safety[0])), margins.apply(BOXES)
    assert (found.header, found.ids) == (cdr.Header(5, "camera"), ["b"])
    assert np.allclose(found.boxes.xyxy, result.xyxy)
    assert np.allclose(cdr.read_boxes(serialize_message(inner[0])).boxes.xyxy, result.inner)
    figures = peer.diagnostics()
    assert "unverified" in figures["detector"] and (
        figures["boxes_left_out"],
        figures["failed_frames"],
    ) == ("2", "1")

    peer.publisher("camera_info", CameraInfo).publish(CameraInfo(width=1280, height=720))
    peer.pause(0.5)
    detector.publish(message)
    peer.wait(lambda: "resolution is 1280x720" in states[-1].message)
    assert len(safety) == 1


def test_each_node_takes_only_its_own_kind_of_margins(peer, margins, street):
    for program, parameters, message in [
        (
            "margin_node",
            {"margins": "m.yaml", "detector": "other"},
            "made for the detector 'simulated'",
        ),
        ("margin_node", {"margins": street.margins, "detector": "simulated"}, "made with a model"),
        ("safety_node", {"margins": "m.yaml", "model": street.model}, "use it with margin_node"),
    ]:
        assert peer.start(program, **parameters).wait(60) == 2
        assert message in peer.log.read_text()


def test_with_a_horizon_and_a_memory_it_gives_replays_boxes_and_watches_the_rate(peer):
    margins = calibrate(
        calibration_bags(Path(), 20),
        DETECTOR,
        options=replace(CASES["both"], rate_hz=10),
        inputs=INPUTS,
    )
    margins.save("m.yaml")
    drive = traffic(np.random.default_rng(5), 15)
    expected = list(replay(write_traffic(Path("new"), drive), None, margins, INPUTS.topics))
    peer.start("margin_node", margins="m.yaml", detector="/detections", timeout=60, deadline=0)
    safety, remembered, states = peer.listen(), peer.listen("remembered_boxes"), peer.states()
    detector = peer.publisher("detections", Detection2DArray)

    def send(frame, stamp):
        boxes, before = drive.boxes(frame), len(remembered)
        detector.publish(
            cdr.write_boxes(cdr.BoxMessage(cdr.Header(stamp, "c"), boxes, ["x"] * len(boxes)))
        )
        peer.wait(lambda: len(safety) == len(remembered) > before)
        return cdr.read_boxes(serialize_message(safety[-1]))

    for frame, replayed in enumerate(expected):
        if frame:  # a faster camera's frame, which is skipped
            between = cdr.Header(frame * 10**8 + 5 * 10**7, "c")
            detector.publish(cdr.write_boxes(cdr.BoxMessage(between, BOXES, [""] * 3)))
        found, boxes = send(frame, (frame + 1) * 10**8), replayed.answer.boxes
        assert np.allclose(found.boxes.xyxy, boxes.xyxy)
        assert len(remembered[-1].detections) == boxes.remembered == found.ids.count("")
    figures = peer.diagnostics()
    assert (figures["applies"], figures["horizon_ms"], figures["memory_ms"]) == (
        "true",
        "100",
        "200",
    )
    send(0, 17 * 10**8)
    peer.wait(lambda: "further apart than the 80 to 125 ms" in states[-1].message)
    assert "exceeds the horizon of 100 ms" in states[-1].message
