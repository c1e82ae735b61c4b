"""Recorded boxes as other nodes really publish them."""

from dataclasses import replace

import numpy as np
import pytest

from cpod_ros import Margins, Topics, replay
from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import boxes_of
from cpod_ros.bags.writer import write_bag
from cpod_ros.messages import cdr, message_types
from cpod_ros.messages.yolo_msgs import read_yolo_boxes
from cpod_ros.support.errors import FrameError
from support.simulated_bags import RECORDED, quantiles, simulated_bag
from support.video_packets import write_messages
from support.yolo_messages import yolo_message

SIZE = (2560, 1440)
IN_NETWORK = {  # scale, and offset
    "640x640": ([0.25] * 4, [0, 140] * 2),
    "640 X 640, corner": ([0.25] * 4, [0] * 4),
    "640x180,stretch": ([0.25, 0.125] * 2, [0] * 4),
    "360x360,crop": ([0.25] * 4, [-140, 0] * 2),
    "640x200,crop": ([0.25] * 4, [0, -80] * 2),
}


def recorded_in(path):
    with open_bag(path) as bag:
        topics = bag.topics_of([message_types.BOXES])
        return [(topic, boxes_of(bag, topic, data)) for topic, _, data in bag.messages(topics)]


def in_network(source, path, scale, offset, size=SIZE):
    with write_bag(path) as bag:
        if size:
            bag.resolution(cdr.Header(1, "camera"), size)
        for topic, message in recorded_in(source):
            if topic == "/detections":
                moved = replace(message.boxes, xyxy=message.boxes.xyxy * scale + offset)
                message = replace(message, boxes=moved)
            bag.boxes(topic, message)
    return path


def test_yolo_msgs_give_the_same_margins_as_vision_msgs(cpod):
    plain = simulated_bag("plain")
    write_messages(
        "yolo",
        [
            (topic, message_types.YOLO_BOXES[0], yolo_message(message))
            if topic == "/detections"
            else (topic, message_types.BOXES, cdr.write_boxes(message))
            for topic, message in recorded_in(plain)
        ],
    )
    cpod("calibrate", plain, *RECORDED, "-o", "plain.yaml")
    cpod("calibrate", "yolo", *RECORDED, "-o", "yolo.yaml")
    assert np.allclose(quantiles("yolo.yaml"), quantiles("plain.yaml"))


def test_a_cut_off_yolo_message_is_refused_wherever_it_ends():
    message = next(each for _, each in recorded_in(simulated_bag("plain", 3)) if len(each.boxes))
    data = yolo_message(message)
    assert read_yolo_boxes(data).ids == list(message.ids)
    for end in range(len(data) - 4):
        with pytest.raises(FrameError):
            read_yolo_boxes(data[:end])


@pytest.mark.parametrize("boxes_in", IN_NETWORK)
def test_boxes_in_the_networks_pixels_are_taken_back_into_the_image(cpod, tmp_path, boxes_in):
    source = simulated_bag("source")
    plain = in_network(source, tmp_path / "plain", 1, 0)
    moved = in_network(source, tmp_path / "moved", *IN_NETWORK[boxes_in])
    cpod("calibrate", plain, *RECORDED, "-o", "plain.yaml")
    cpod("calibrate", moved, *RECORDED, "--boxes-in", boxes_in, "-o", "moved.yaml")
    assert np.allclose(quantiles("moved.yaml"), quantiles("plain.yaml"))
    answers = [
        [
            frame.answer.boxes.xyxy
            for frame in replay(
                bag, None, Margins.load(f"{bag.name}.yaml"), Topics(detections="/detections")
            )
        ]
        for bag in (plain, moved)
    ]
    assert np.allclose(*map(np.concatenate, answers))
    said = [
        cpod("evaluate", bag, *RECORDED, "--margins", f"{bag.name}.yaml").out.replace(bag.name, "")
        for bag in (plain, moved)
    ]
    assert said[0] == said[1]


def test_boxes_from_a_crop_name_the_flag_that_takes_them_back(cpod, tmp_path):
    scale = 416 / 1440
    bag = in_network(simulated_bag("source"), tmp_path / "b", scale, [208 - 1280 * scale, 0] * 2)
    assert "give --boxes-in 416x416,crop" in cpod("calibrate", bag, *RECORDED, expect=2).err


def test_they_need_the_cameras_size_and_a_size_that_can_be_read(cpod, tmp_path):
    bag = in_network(simulated_bag("source"), tmp_path / "moved", 0.5, 0, size=None)
    assert (
        "the camera's size"
        in cpod("calibrate", bag, *RECORDED, "--boxes-in", "640x640", expect=2).err
    )
    assert "such as 640x640" in cpod("calibrate", bag, *RECORDED, "--boxes-in", "big", expect=2).err
