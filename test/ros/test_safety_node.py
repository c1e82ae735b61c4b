import hashlib
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs import msg as sensor
from std_msgs.msg import Float64
from vision_msgs.msg import Detection2DArray, Detection3DArray, LabelInfo, VisionInfo

from cpod_ros import Detector, replay
from cpod_ros.core.boxes import Detections
from cpod_ros.images.encodings import RawImage, decode
from cpod_ros.images.media import as_raw, compress
from cpod_ros.margins.margins import Margins
from cpod_ros.messages import cdr
from cpod_ros.ros.availability import child_environment
from cpod_ros.ros.transport.publishers import LATCHED
from cpod_ros.step.from_images import detector_for
from cpod_ros.workflows.replay.golden import compare, read_golden
from cpod_ros.workflows.replay.recorder import record
from support.crowded_street import drive

FRAMES = list(drive(100, 8))
IMAGES = [as_raw(frame.image) for frame in FRAMES]
BLACK = as_raw(np.zeros((360, 640, 3), np.uint8))
STALE = 3


def parsed(message):
    return cdr.read_boxes(serialize_message(message))


def expected(street, image, alpha=None):
    margins = Margins.load(street.margins, alpha)
    return margins.apply(detector_for(street.model, margins)(decode(image)))


def is_answer(message, result):
    return len(result) > 0 and np.allclose(parsed(message).boxes.xyxy, result.xyxy)


@pytest.fixture
def start(peer, street):
    return lambda **more: peer.start(
        **{"model": street.model, "margins": street.margins, "deadline": 0} | more
    )


def test_a_frame_gives_one_output_with_its_header_and_an_empty_one_is_published(
    peer, start, street
):
    start()
    safety, detections, latency = (
        peer.listen(),
        peer.listen("detections"),
        peer.listen("latency_ms", Float64),
    )
    camera, result = peer.publisher(), expected(street, IMAGES[0])
    peer.ask(camera, IMAGES[0], safety, stamp=7_000_000_123)
    assert not peer.ask(camera, BLACK, safety).detections
    peer.pause(0.5)
    assert len(safety) == len(detections) == len(latency) == 2
    grown, raw = parsed(safety[0]), parsed(detections[0])
    assert grown.header == raw.header == cdr.Header(7_000_000_123, "front_camera")
    assert is_answer(safety[0], result) and np.allclose(raw.boxes.xyxy, result.detections.xyxy)
    assert grown.ids == raw.ids and grown.boxes.classes == result.detections.classes
    info, labels = (
        peer.listen("vision_info", VisionInfo, LATCHED),
        peer.listen("label_info", LabelInfo, LATCHED),
    )
    peer.wait(lambda: info and labels)
    assert "at least 90%" in info[0].method
    assert [entry.class_name for entry in labels[0].class_map] == ["person", "car"]


def test_cameras_that_start_later_restart_and_change_their_qos_and_transport(peer, start):
    start()
    safety, jpeg = peer.listen(), compress(FRAMES[0].image)
    for topic, kind, reliable, image in [
        ("image", sensor.Image, False, IMAGES[0]),
        ("image", sensor.Image, True, IMAGES[0]),
        ("image/compressed", sensor.CompressedImage, False, jpeg),
    ]:
        camera = peer.publisher(topic, kind, reliable)
        peer.pause(0.5)
        assert peer.ask(camera, image, safety).detections
        assert peer.diagnostics()["reliability"] == ("reliable" if reliable else "best_effort")
        peer.node.destroy_publisher(camera)


def test_reliability_and_transport_can_be_forced(peer, start):
    start(reliability="best_effort", transport="compressed", remap=["image:=lens"])
    safety, camera = peer.listen(), peer.publisher("lens", sensor.CompressedImage)
    assert peer.ask(camera, compress(FRAMES[0].image), safety).detections
    assert peer.diagnostics()["reliability"] == "best_effort"


def test_a_fast_camera_loses_old_frames_never_the_newest_and_drops_are_counted(peer, start):
    start()
    safety, camera = peer.listen(), peer.publisher()
    peer.ask(camera, IMAGES[0], safety)
    last = [peer.send(camera, IMAGES[index % 8]) for index in range(200)][-1]
    peer.wait(lambda: parsed(safety[-1]).header == last)
    stamps, figures = [parsed(message).header.stamp for message in safety], peer.diagnostics()
    assert stamps == sorted(set(stamps))
    assert (
        int(figures["published_frames"])
        == len(safety)
        == 201 - int(figures["dropped_frames"])
        < 201
    )


def test_bad_frames_and_other_resolutions_give_no_output_and_say_why(peer, start):
    start(timeout=60)
    safety, states, camera = peer.listen(), peer.states(), peer.publisher()
    refused = {
        "has 30 bytes": RawImage(640, 360, "bgr8", False, 1920, bytes(30)),
        "depth image": RawImage(2, 2, "32FC1", False, 8, bytes(16)),
        "resolution is 320x180": as_raw(cv2.resize(FRAMES[0].image, (320, 180))),
    }
    for cause, image in refused.items():
        peer.send(camera, image)
        peer.wait(lambda cause=cause: cause in states[-1].message)
    assert not safety
    peer.ask(camera, IMAGES[0], safety)
    figures = peer.diagnostics()
    assert (figures["failed_frames"], figures["applies"], figures["provider"]) == (
        "3",
        "true",
        "cpu",
    )


def test_a_model_that_returns_nan_fails_frames_and_reports_no_clear_road(peer, start, street):
    model = onnx.load(street.model)
    kernel = model.graph.initializer[0]
    kernel.raw_data = np.full(len(kernel.raw_data) // 4, 3e38, np.float32).tobytes()
    onnx.save(model, "nan.onnx")
    contents = Margins.load(street.margins).contents
    detector = contents.detector.model_copy(
        update={"model_sha256": hashlib.sha256(Path("nan.onnx").read_bytes()).hexdigest()}
    )
    Margins(contents.model_copy(update={"detector": detector})).save("nan.yaml")
    start(model="nan.onnx", margins="nan.yaml", timeout=60)
    safety, states = peer.listen(), peer.states()
    peer.send(peer.publisher(), IMAGES[0])
    peer.wait(lambda: "NaN" in states[-1].message)
    assert peer.diagnostics()["failed_frames"] == "1" and not safety


def test_silence_goes_stale_and_time_may_loop_under_a_paused_clock(peer, start):
    start(use_sim_time=True, timeout=0.5)
    safety, states, camera = peer.listen(), peer.states(), peer.publisher()
    clock = peer.node.create_publisher(Clock, "/clock", 1)
    for second in (50, 51, 3, 50):
        now = Clock()
        now.clock.sec = second
        clock.publish(now)
        assert (
            parsed(peer.ask(camera, IMAGES[second % 8], safety, second * 10**9)).header.stamp
            == second * 10**9
        )
    peer.wait(lambda: "silent" in states[-1].message)
    assert peer.diagnostics()["level"] == STALE and len(safety) == 4


def test_frozen_blinded_drifted_and_late_images_are_announced(peer, start):
    start(timeout=60, frozen_frames=3, deadline=20)
    safety, states, camera = peer.listen(), peer.states(), peer.publisher()
    dusk = [as_raw(frame.image // 3) for frame in FRAMES[:6]]
    for images, text in [
        (IMAGES[:1] * 3, "frozen"),
        (IMAGES[1:3], "the promise applies"),
        (dusk, "drift"),
        ([BLACK], "blinded"),
    ]:
        for image in images:
            peer.ask(camera, image, safety)
        peer.wait(lambda text=text: text in states[-1].message)
    peer.ask(camera, IMAGES[0], safety, peer.node.get_clock().now().nanoseconds - 30 * 10**9)
    peer.wait(lambda: "missed the deadline" in states[-1].message)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"model": "other.onnx"}, "made for another model"),
        ({"nms_iou": 0.6}, "nms_iou 0.45, not 0.6"),
        ({"margins": "missing.yaml"}, "missing.yaml: no such file"),
        ({"provider": "abacus"}, "none of auto"),
        ({"timeout": -1.0}, "timeout"),
    ],
)
def test_it_refuses_to_start_in_one_line(peer, start, street, cpod, parameters, message):
    cpod("model", "optimize", street.model, "--precision", "fp16", "-o", "other.onnx")
    assert start(**parameters).wait(60) == 2
    (line,) = [line for line in peer.log.read_text().splitlines() if line.startswith("error: ")]
    assert message in line


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_end_it_cleanly_in_mid_stream(peer, start, number):
    process, camera = start(), peer.publisher()
    for image in IMAGES:
        peer.send(camera, image)
    process.send_signal(number)
    assert process.wait(60) == 0


def test_margins_switch_atomically_and_a_bad_file_changes_nothing(peer, start, street):
    start()
    safety, camera = peer.listen(), peer.publisher()
    Path("cut.yaml").write_text(street.margins.read_text()[:900])
    for change in (
        {"margins": "cut.yaml", "alpha": 0.3},
        {"alpha": 0.07},
        {"alpha": 0.3, "timeout": 3.0},
    ):
        assert not peer.set(**change).successful
        assert is_answer(peer.ask(camera, IMAGES[0], safety), expected(street, IMAGES[0]))
    assert peer.set(alpha=0.3).successful
    assert is_answer(peer.ask(camera, IMAGES[0], safety), expected(street, IMAGES[0], 0.3))
    assert "70%" in peer.diagnostics()["promise"]


def test_the_lifecycle_by_hand_and_described_parameters(peer, start, street):
    start(autostart=False, margins="missing.yaml")

    def change(name):
        request = ChangeState.Request(
            transition=Transition(id=getattr(Transition, f"TRANSITION_{name}"))
        )
        return peer.call("change_state", ChangeState, request).success

    assert not change("CONFIGURE") and "missing.yaml" in peer.diagnostics()["message"]
    names = peer.call("list_parameters", ListParameters, ListParameters.Request()).result.names
    described = peer.call(
        "describe_parameters", DescribeParameters, DescribeParameters.Request(names=names)
    )
    assert {d.name for d in described.descriptors if not d.description} <= {"use_sim_time"}
    assert not peer.set(max_range=0.0).successful
    for _ in range(2):
        assert peer.set(margins=str(street.margins)).successful
        assert change("CONFIGURE") and change("ACTIVATE")
        safety, camera = peer.listen(), peer.publisher()
        assert peer.ask(camera, IMAGES[0], safety).detections
        assert change("DEACTIVATE")
        peer.send(camera, IMAGES[0])
        assert "inactive" in peer.diagnostics()["message"] and len(safety) == 1
        assert change("CLEANUP")


def test_cameras_share_the_model_each_with_its_own_margins_and_none_starves(peer, start, street):
    start(cameras="[front,rear]", remap=["rear/image:=/back"], **{"rear.alpha": 0.3})
    front, rear = peer.listen("front/safety_boxes"), peer.listen("rear/safety_boxes")
    flood, trickle = peer.publisher("front/image"), peer.publisher("/back")
    for count in range(1, 6):
        peer.send(trickle, IMAGES[0])
        peer.wait(lambda count=count: peer.send(flood, IMAGES[0]) and len(rear) == count)
    peer.wait(lambda: front)
    assert is_answer(front[0], expected(street, IMAGES[0])) and is_answer(
        rear[0], expected(street, IMAGES[0], 0.3)
    )
    assert peer.set(**{"rear.alpha": 0.1}).successful and not peer.set(alpha=0.1).successful


def test_tracking_keeps_ids_and_boxes_and_labels_give_running_coverage(peer, start, street):
    start(track=True)
    safety, camera, truths = (
        peer.listen(),
        peer.publisher(),
        peer.publisher("ground_truth", Detection2DArray),
    )
    for frame, image in zip(FRAMES, IMAGES, strict=True):
        header = parsed(peer.ask(camera, image, safety)).header
        labels = Detections.named(frame.xyxy, frame.classes)
        truths.publish(cdr.write_boxes(cdr.BoxMessage(header, labels, frame.track_ids)))
    assert is_answer(safety[-1], expected(street, IMAGES[-1]))
    before, after = (
        {i: box for i, box in zip(m.ids, m.boxes.xyxy, strict=True) if i}
        for m in map(parsed, safety[-2:])
    )
    assert len(before.keys() & after.keys()) >= 2
    assert all(np.abs(before[i] - after[i]).max() < 40 for i in before.keys() & after.keys())
    reports = (peer.diagnostics() for _ in range(20))  # the node scores only in its spare time
    figures = next(each for each in reports if int(each.get("matched_objects", 0)) > 10)
    assert 0.6 < float(figures["coverage"]) <= 1


def test_boxes_are_projected_onto_the_ground_once_the_camera_is_known(peer, start, street):
    start(ground=True, camera_height=1.5, camera_x=2, pitch_tolerance=0, timeout=60)
    safety, walls = peer.listen(), peer.listen("obstacles", Detection3DArray)
    clouds, camera = peer.listen("obstacle_points", sensor.PointCloud2), peer.publisher()
    peer.ask(camera, IMAGES[0], safety)
    figures = peer.diagnostics()
    assert "no camera_info" in figures["message"] and figures["level"] > 0 and not walls
    assert "no camera_info" in peer.log.read_text()
    info = sensor.CameraInfo(
        width=640, height=360, k=np.array([520.0, 0, 320, 0, 520, 165, 0, 0, 1])
    )
    peer.publisher("camera_info", sensor.CameraInfo).publish(info)
    peer.pause(0.5)
    peer.ask(camera, IMAGES[0], walls)
    peer.wait(lambda: clouds[-1].header.stamp == walls[0].header.stamp)
    xyxy = expected(street, IMAGES[0]).xyxy
    ahead = np.minimum(520 * 1.5 / (xyxy[:, 3] - 165), 100)
    assert [wall.results[0].pose.pose.position.x for wall in walls[0].detections] == pytest.approx(
        ahead + 2
    )
    sideways = (320 - xyxy[:, [0, 2]].clip(0, 640).mean(axis=1)) / 520 * ahead
    assert [wall.bbox.center.position.y for wall in walls[0].detections] == pytest.approx(sideways)
    points = np.frombuffer(clouds[-1].data, "<f4").reshape(-1, 3)
    assert clouds[0].header.frame_id == "base_link" and np.unique(points[:, 0]) == pytest.approx(
        np.sort(ahead + 2)
    )
    assert [wall.results[0].hypothesis.class_id for wall in walls[0].detections] == expected(
        street, IMAGES[0]
    ).detections.classes
    assert "your assumption" in peer.diagnostics()["distance_promise"]


def test_the_debug_image_and_foxgloves_and_autowares_messages(peer, start, street):
    foxglove, tier4 = (
        pytest.importorskip(f"{name}_msgs.msg") for name in ("foxglove", "tier4_perception")
    )
    start()
    drawn, rois = (
        peer.listen("annotations", foxglove.ImageAnnotations),
        peer.listen("rois", tier4.DetectedObjectsWithFeature),
    )
    debug, result = peer.listen("debug_image", sensor.Image), expected(street, IMAGES[0])
    camera = peer.publisher()
    picture = (
        pytest.importorskip("cv_bridge")
        .CvBridge()
        .imgmsg_to_cv2(peer.ask(camera, IMAGES[0], debug))
    )
    peer.wait(lambda: drawn and rois)
    x1, y1, x2, y2 = result.xyxy[0]
    assert tuple(picture[int((y1 + y2) / 2), int(np.ceil(x2))]) == (0, 170, 255)
    outline = drawn[0].points[len(result)].points
    assert (outline[0].x, outline[0].y, outline[2].x, outline[2].y) == pytest.approx(
        (x1, y1, x2, y2)
    )
    roi, kind = (
        rois[0].feature_objects[0].feature.roi,
        rois[0].feature_objects[0].object.classification[0],
    )
    whole = [roi.x_offset, roi.y_offset, roi.x_offset + roi.width, roi.y_offset + roi.height]
    assert whole == [*np.floor([x1, y1]), *np.ceil([x2, y2])]
    assert kind.label == {"car": 1, "person": 7}[result.detections.classes[0]]

    # Foxglove would freeze on a frame for which no annotation has its stamp.
    empty = peer.ask(camera, BLACK, drawn, stamp=7_000_000_123)
    (caption,) = empty.texts
    assert (caption.timestamp.sec, caption.timestamp.nanosec) == (7, 123)
    assert "blinded" in caption.text and not empty.points


def test_real_frames_are_hardly_ever_blinded_and_in_lock_step_give_replays_boxes(
    peer, root, tiny, bdd
):
    margins = root / "calibration" / "yolov3-tiny-bdd100k.yaml"
    loaded = Margins.load(margins)
    frames = list(replay(bdd.test, Detector(tiny), loaded))
    assert loaded.contents.picture and np.mean([not f.state.applies for f in frames]) <= 0.005
    record(frames, loaded, Path("golden"))
    peer.start(model=tiny, margins=margins, namespace="", remap=["image:=/camera/image_raw"])
    safety = peer.listen(qos=1000)
    command = [sys.executable, "-m", "cpod_ros.cli.main", "play", bdd.test, "--lock-step"]
    played = subprocess.run(
        command, env=child_environment(), capture_output=True, text=True, check=True
    )
    assert "423 frames, 0 unanswered" in played.stdout
    peer.wait(lambda: len(safety) == 423)
    assert not any(
        each.failures for each in compare(list(map(parsed, safety)), read_golden(Path("golden")), 0)
    )


def test_the_promise_is_withdrawn_before_a_blinded_frames_boxes_go_out(peer, start):
    start(timeout=60)
    safety, camera, sent = peer.listen(), peer.publisher(), {}

    def note(name):
        return lambda message, info: sent.setdefault(name(message), info["source_timestamp"])

    for topic, kind, name in [
        ("promise", DiagnosticStatus, lambda status: "blinded" in status.message),
        ("safety_boxes", Detection2DArray, lambda boxes: f"{len(boxes.detections)} boxes"),
    ]:
        peer.node.create_subscription(kind, f"{peer.name}/{topic}", note(name), 100)
    peer.wait(lambda: sent)
    peer.ask(camera, IMAGES[0], safety)
    peer.ask(camera, BLACK, safety)
    peer.wait(lambda: {True, "0 boxes"} <= sent.keys())
    assert sent[True] < sent["0 boxes"]


def test_a_jpeg_that_lost_packets_is_no_clear_road(peer, start):
    start(timeout=60, transport="compressed")
    safety, states, whole = peer.listen(), peer.states(), compress(FRAMES[0].image)
    camera = peer.publisher("image/compressed", sensor.CompressedImage)
    peer.ask(camera, whole, safety)
    peer.send(camera, replace(whole, data=whole.data[: len(whole.data) // 2] + whole.data[-2:]))
    peer.wait(lambda: "frame refused" in states[-1].message)
    assert len(safety) == 1
