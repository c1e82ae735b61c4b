"""Video cameras and other detectors' message types, over DDS."""

import subprocess
import sys
from itertools import count, cycle

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import String

from cpod_ros import Detector, Margins, replay
from cpod_ros.core.boxes import Detections
from cpod_ros.images.media import compress
from cpod_ros.messages import cdr
from cpod_ros.messages.message_types import YOLO_BOXES
from cpod_ros.ros.availability import child_environment
from cpod_ros.ros.transport.camera import LiveCamera
from cpod_ros.ros.transport.receiver import Delivery
from cpod_ros.ros.transport.subscription import installed
from support.crowded_street import drive
from support.simulation import calibrated, stills
from support.video_encoder import encode
from support.video_packets import KINDS, TOPIC, serialized, stamp_of, video_messages, write_messages
from support.yolo_messages import yolo_message

IMAGES = [frame.image for frame in drive(100, 20)]
CPOD = [sys.executable, "-c", "from cpod_ros.cli.main import main; main()"]
SLOW_NETWORK = """
import time
from cpod_ros.detector.detector import Detector
infer = Detector.infer
Detector.infer = lambda *arguments: time.sleep(0.3) or infer(*arguments)
"""


def message_type(name):
    return (installed(name) or pytest.skip(f"{name} is not installed"))[0]


def by_stamp(messages):
    read = [cdr.read_boxes(serialize_message(message)) for message in messages]
    return {each.header.stamp: each.boxes.xyxy for each in read}


def replayed(street, bag):
    frames = replay(bag, Detector(street.model), Margins.load(street.margins))
    return {f.answer.header.stamp: f.answer.boxes.xyxy for f in frames if f.answer}


@pytest.mark.parametrize(
    ("kind", "codec", "topic"),
    [(KINDS[0], "h264", "image"), (KINDS[1], "h265", "image/ffmpeg"), (KINDS[2], "h264", "image")],
)
def test_a_slow_network_skips_frames_but_no_packet_and_a_loss_waits_for_a_key_frame(
    peer, street, kind, codec, topic
):
    packets, ros_type = encode(IMAGES, codec, key_interval=10), message_type(kind)
    expected = replayed(street, write_messages("bag", video_messages(packets, kind, codec)))
    peer.start(
        model=street.model, margins=street.margins, deadline=0, timeout=60, before=SLOW_NETWORK
    )
    safety, states, camera = peer.listen(), peer.states(), peer.publisher(topic, ros_type)

    def send(*numbers):
        for number in numbers:
            camera.publish(serialized(kind, *packets[number], codec))

    send(*range(6))
    peer.wait(lambda: stamp_of(5) in by_stamp(safety) and "applies" in states[-1].message)
    assert len(safety) < 6
    send(7, 8, 9)
    peer.wait(lambda: "a video packet was lost" in states[-1].message)
    send(10, 11, 12)
    peer.wait(lambda: stamp_of(12) in by_stamp(safety))
    answers = by_stamp(safety)
    assert answers.keys().isdisjoint(map(stamp_of, (7, 8, 9))) and len(answers[stamp_of(12)])
    assert all(np.allclose(boxes, expected[stamp]) for stamp, boxes in answers.items())


def test_play_in_lock_step_answers_every_whole_frame_of_a_video(peer, street):
    bag = write_messages("bag", video_messages(encode(IMAGES[:12], b_frames=True)[1:]))
    peer.start(remap=[f"image:={TOPIC}"], model=street.model, margins=street.margins, deadline=0)
    safety = peer.listen()
    answers = ("--lock-step", "--answers", f"{peer.name}/safety_boxes")
    with subprocess.Popen([*CPOD, "play", bag, *answers], env=child_environment()) as player:
        peer.wait(lambda: player.poll() is not None)
    peer.pause(0.3)
    assert len(safety) >= 4 and list(by_stamp(safety)) == list(replayed(street, bag))[: len(safety)]


def test_doctor_waits_for_a_key_frame(peer, street):
    camera, packets = peer.node.create_publisher(CompressedImage, TOPIC, 10), cycle(encode(IMAGES))
    numbers = count()
    peer.node.create_timer(
        0.1, lambda: camera.publish(serialized(KINDS[0], next(numbers), next(packets)[1]))
    )
    command = [*CPOD, "doctor", "--margins", street.margins, "--topic", TOPIC]
    with subprocess.Popen(command, env=child_environment(), stdout=subprocess.PIPE) as doctor:
        while doctor.poll() is None:
            peer.pause(0.1)
        said = " ".join(doctor.stdout.read().decode().split())
    assert "640x360 h264" in said and "key frame" not in said


def test_margin_node_takes_yolo_msgs_in_the_networks_pixels(peer):
    ros_type = message_type(YOLO_BOXES[0])
    contents = calibrated(stills(np.random.default_rng(0), 50)).contents
    source = contents.source.model_copy(update={"boxes_in": "640x640"})
    margins = Margins(contents.model_copy(update={"source": source, "resolutions": []}))
    margins.save("m.yaml")
    peer.start("margin_node", margins="m.yaml", detector="simulated", timeout=60)
    safety, states, detector = peer.listen(), peer.states(), peer.publisher("detections", ros_type)
    boxes = Detections.named([[10, 150, 110, 240]], ["car"], [0.9])
    message = yolo_message(cdr.BoxMessage(cdr.Header(5, "camera"), boxes, ["a"]))
    detector.publish(message)
    peer.wait(lambda: "the camera's size" in states[-1].message)
    peer.publisher("camera_info", CameraInfo).publish(CameraInfo(width=1280, height=720))
    peer.pause(0.5)
    detector.publish(message)
    peer.wait(lambda: safety)
    in_image = Detections.named([[20, 20, 220, 200]], ["car"], [0.9])
    assert len(safety) == 1 and np.allclose(by_stamp(safety)[5], margins.apply(in_image).xyxy)


def test_a_topic_of_another_type_is_named(peer, street):
    peer.node.create_publisher(String, f"{peer.namespace}/image", 1)
    peer.start(model=street.model, margins=street.margins)
    peer.wait(lambda: "carries std_msgs/msg/String" in peer.log.read_text())


def test_without_sequence_numbers_losses_are_estimated_from_the_stamps():
    camera, image, lost = LiveCamera(), compress(IMAGES[0][:8, :8]), 0
    for number in (0, 1, 2, 3, 5, 6, 10, 11):
        data = cdr.write_image(cdr.Header(stamp_of(number) + number % 2 * 10**6, ""), image)
        lost += camera.take(Delivery(data, CompressedImage, 0.0, None))[1]
    assert lost == 4 and not camera.is_numbered
