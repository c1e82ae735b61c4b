import json
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Detector, Inputs, Margins, replay
from cpod_ros.bags import types
from cpod_ros.bags.bag import TRUTH_TOPIC, open_bag
from cpod_ros.bags.decoding import frames_of
from cpod_ros.core.boxes import Detections
from cpod_ros.dataset.collect import collect
from cpod_ros.dataset.detecting.observe import FramesToRead, images_of
from cpod_ros.images.encodings import digest_of
from cpod_ros.messages import cdr
from support.crowded_street import drive
from support.video_encoder import encode
from support.video_packets import KINDS, TOPIC, stamp_of, video_messages, write_messages

FRAMES = list(drive(100, 15))


def labels(numbers):
    for number in numbers:
        frame = FRAMES[number]
        header, boxes = (
            cdr.Header(stamp_of(number), "camera"),
            Detections.named(frame.xyxy, frame.classes),
        )
        yield (
            TRUTH_TOPIC,
            types.BOXES,
            cdr.write_boxes(cdr.BoxMessage(header, boxes, frame.track_ids)),
        )


@pytest.fixture(scope="module")
def packets():
    return encode([frame.image for frame in FRAMES])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_every_kind_of_message_is_a_camera(cpod, kind, codec):
    small = encode([frame.image[:64, :96].copy() for frame in FRAMES], codec)
    write_messages("bag", video_messages(small[2:], kind, codec))
    assert f"camera: 96x64 {codec} at 10 Hz" in " ".join(cpod("inspect", "bag").out.split())


@pytest.mark.parametrize("b_frames", [False, True])
@pytest.mark.parametrize("key_interval", [4, 100])
def test_any_frame_can_be_read_alone(b_frames, key_interval):
    images = [frame.image[150:214, :96].copy() for frame in FRAMES] * 2
    path = write_messages("bag", video_messages(encode(images, "h264", key_interval, b_frames)))
    with open_bag(path) as bag:
        arrivals = list(frames_of(bag, TOPIC))
    assert len(arrivals) == len(images)
    for arrival in arrivals[::3]:
        part = FramesToRead(path, TOPIC, {arrival.header.stamp: arrival.time})
        assert [digest_of(image) for _, image in images_of(part)] == [digest_of(arrival.image)]


@pytest.mark.slow
def test_calibration_and_replay_refuse_the_same_frames_and_agree_on_the_rest(street, packets):
    bag = write_messages("bag", [*video_messages(packets[:6] + packets[7:]), *labels(range(15))])
    detector, margins = Detector(street.model), Margins.load(street.margins)
    (recording,) = collect([bag], detector, Inputs()).recordings
    assert recording.failures == ["a video packet was lost; waiting for a key frame"] * 3
    replayed = list(replay(bag, detector, margins))
    assert [frame.state.applies for frame in replayed] == [True] * 6 + [False] * 3 + [True] * 5
    answers = [frame.answer for frame in replayed if frame.answer]
    assert sum(len(answer.boxes) for answer in answers) > 10
    for answer, frame in zip(answers, recording.frames, strict=True):
        assert answer.header.stamp == frame.stamp
        assert np.array_equal(answer.boxes.xyxy, margins.apply(frame.detections).xyxy)


@pytest.mark.slow
def test_every_command_takes_a_video(cpod, street, packets):
    write_messages(
        "bag", chain(*zip(video_messages(packets, KINDS[1]), labels(range(15)), strict=True))
    )
    model = ("--model", street.model)
    cpod("calibrate", "bag", *model, "--frames", "stills", "--alpha", 0.4, "--classes", "car")
    assert list(Margins.load("margins.yaml").contents.source.compression) == ["h264"]
    assert "car" in cpod("evaluate", "bag", *model, "--margins", "margins.yaml").out
    assert (
        "15 frames"
        in cpod("replay", "bag", *model, "--margins", "margins.yaml", "--video", "v.mp4").out
    )
    cpod("audit", "bag", *model, "--margins", "margins.yaml")
    cpod("sample", "bag", "-n", 4, "-o", "todo")
    cpod("bench", "bag", *model, "--frames", 20, "--json", "bench.json")
    assert json.loads(Path("bench.json").read_text())["frame_size"] == [640, 360]
