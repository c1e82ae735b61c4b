"""Offline, the next frame is decoded while the network reads the present one."""

import time
from contextlib import closing

import numpy as np

from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import image_of
from cpod_ros.bags.topic_choice import choose_image_topic
from cpod_ros.core.appearance import Appearance
from cpod_ros.dataset.detecting.cache import Cache, Observation
from cpod_ros.dataset.detecting.observe import FramesToRead, images_of, observe
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.families import darknet
from cpod_ros.detector.families.contract import corners
from cpod_ros.images.encodings import decode
from support.crowded_street import drive


class Dawdling(Detector):
    """By the time that it looks at a frame, the next one has long been decoded."""

    def detect(self, frame):
        time.sleep(0.03)
        return super().detect(frame)


def test_the_next_frame_never_shows_in_the_present_ones_boxes(street):
    with open_bag(street.held_out) as bag:
        topic = choose_image_topic(bag, None)
        times = {image_of(bag, topic, data)[0].stamp: time for time, data in bag.read(topic)}
    part, plain = FramesToRead(street.held_out, topic, times), Detector(street.model)
    seen = dict(observe(part, Dawdling(street.model)))
    assert len({each.detections.xyxy.tobytes() for each in seen.values()}) == len(times) == 8
    for stamp, image in images_of(part):
        assert np.array_equal(seen[stamp].detections.xyxy, plain(decode(image)).xyxy)


def test_boxes_of_a_family_whose_code_has_changed_do_not_come_from_the_cache(street, monkeypatch):
    def is_remembered():
        with closing(Cache(Detector(street.model))) as cache:
            was = cache.get("a frame") is not None
            image = next(drive(1, 1)).image
            cache.put("a frame", Observation(Detector(street.model)(image), Appearance.of(image)))
        return was

    assert [is_remembered(), is_remembered()] == [False, True]
    monkeypatch.setattr(
        darknet, "corners", lambda graph, centre, size: corners(graph, size, centre)
    )
    assert not is_remembered()
