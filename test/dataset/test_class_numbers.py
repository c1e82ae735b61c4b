"""Labels and a detector may each number their classes in their own way."""

import json
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Detections, Margins
from cpod_ros.bags.writer import write_bag
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages.cdr import BoxMessage, Header
from support.simulated_bags import RECORDED

FRAMES = 40
# A person, a car, and a third thing that only one side may know.
OBJECTS = np.array([[20.0, 100, 80, 260], [400, 120, 520, 200], [200, 50, 260, 100]])


def numbered_bag(name, labelled, detected, seed=0):
    rng = np.random.default_rng(seed)
    with write_bag(Path(name)) as bag:
        for index in range(FRAMES):
            header, xyxy = Header((index + 1) * 10**8, "camera"), OBJECTS + rng.uniform(0, 50)
            truth = Detections.named(xyxy[: len(labelled)], labelled)
            bag.labels(header, Annotation(truth, [""] * len(truth)))
            xyxy = xyxy[: len(detected)] + rng.normal(0, 2, (len(detected), 4))
            found = Detections.named(xyxy, detected, [0.9] * len(detected))
            bag.boxes("/detections", BoxMessage(header, found, [""] * len(found)))
    return name


def calibrate(cpod, labelled, detected, class_map, expect=0):
    flags = "--class-map", class_map, "--classes", "person,car", "--alpha", 0.3
    bag = numbered_bag("a", labelled.split(), detected.split())
    return cpod("calibrate", bag, *RECORDED, *flags, expect=expect)


@pytest.mark.parametrize(
    ("labelled", "detected", "class_map"),
    [
        ("2 1", "0 2", "1=car,2=person"),
        ("2 1", "0 2 1", "1=car,2=person"),  # the detector's 1 is a bicycle
        ("2 1 3", "person car", "1=car,2=person"),  # the labels' 3 is not COCO's car
        ("0 2", "2 1", "1=car,2=person"),
        ("1 3", "3 1", "detections:1=car,detections:3=person"),
        ("person car", "2 1", "1=car,2=person"),
        ("2 1", "2 1", "1=car,2=person"),
        ("10 20", "5 6", "10=person,20=car,5=person,6=car"),
        ("2 1", "1 2", "Labels:1=car,labels: 2=person,detections:1=person,detection:2=car"),
        ("0 7", "0 7", "7=car"),
        ("0 7", "person truck", "truck=car"),
        ("person van", "person van", "van=car"),
    ],
)
def test_a_number_is_mapped_only_for_the_side_that_means_it(cpod, labelled, detected, class_map):
    calibrate(cpod, labelled, detected, class_map)
    margins, own = Margins.load("margins.yaml"), detected.split()
    assert [margins.group_of(name) for name in own] == [0, 1, -1][: len(own)]
    assert own[0].isdecimal() or not any(map(str.isdecimal, margins.contents.source.class_map))
    held_out = numbered_bag("b", labelled.split(), own, seed=1)
    flags = "--margins", "margins.yaml", "--class-map", class_map, "--json", "e.json"
    cpod("evaluate", held_out, *RECORDED, *flags)
    for figures in json.loads(Path("e.json").read_text())["classes"].values():
        assert (figures["truths"], figures["recall"]) == (FRAMES, 1)


def test_a_map_that_was_for_the_detector_leaves_other_labels_alone(cpod):
    calibrate(cpod, "person car", "2 0", "0=car,2=person")
    flags = "--margins", "margins.yaml", "--class-map", "0=car,2=person", "--json", "e.json"
    cpod("evaluate", numbered_bag("b", ["0", "2"], ["2", "0"], seed=1), *RECORDED, *flags)
    assert json.loads(Path("e.json").read_text())["classes"]["car"]["recall"] == 1
    flags = "--margins", "margins.yaml", "--class-map", "detections:0=person"
    assert "read it as car" in cpod("evaluate", "b", *RECORDED, *flags, expect=2).err


@pytest.mark.parametrize(
    ("labelled", "detected", "class_map", "cause"),
    [
        ("2 1", "1 2", "1=car,2=person", "number their classes differently"),
        ("2 1", "person car", "", "are the same objects, but would be read as"),
        ("person car", "person car", "labels:van=car", "only a number"),
    ],
)
def test_numbers_that_stay_in_doubt_are_refused(cpod, labelled, detected, class_map, cause):
    said = calibrate(cpod, labelled, detected, class_map, expect=2).err
    assert cause in said and "--class-map" in said
