"""Every class with enough labels is calibrated, and a rare one costs the others nothing."""

from pathlib import Path

import numpy as np
import pytest

from cpod_ros import CpodError, Detections, Options, calibrate
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages.cdr import BoxMessage, Header
from support.studies.over_time import DETECTOR, INPUTS
from support.traffic import PERIOD_NS, traffic


def drives(count=12, undetected=(), faint=(), without_ids=(), **seen_in):
    """Each class is seen in the first so many drives."""
    rng, paths = np.random.default_rng(0), [Path(f"drive_{number}") for number in range(count)]
    for number, path in enumerate(paths):
        names = [name for name, drives in seen_in.items() if number < drives]
        drive = traffic(rng, objects=len(names))
        ids = ["" if name in without_ids else name for name in names]
        with write_bag(path) as bag:
            for frame, (truth, boxes) in enumerate(zip(drive.truth, drive.detected, strict=True)):
                header = Header(FIRST_STAMP + frame * PERIOD_NS, "camera")
                found = Detections.named(
                    boxes, names, [0.1 if name in faint else 0.9 for name in names]
                )
                if frame % 2:
                    found = found[np.array([name not in undetected for name in names])]
                bag.labels(header, Annotation(Detections.named(truth, names), ids))
                bag.boxes("/detections", BoxMessage(header, found, [""] * len(found)))
    return paths


def calibrated(bags, classes=(), **options):
    return calibrate(bags, DETECTOR, classes, Options(**options), INPUTS)


def test_a_truck_gets_margins_and_a_rare_bus_is_named():
    margins = calibrated(drives(car=12, truck=10, bus=4))
    assert margins.classes == ("car", "truck") and margins.contents.exact
    assert margins.contents.source.uncalibrated == {"bus": "it needs 9 recordings and has 4"}


def test_a_class_that_the_detector_never_finds_is_named_as_such():
    bags = drives(car=12, forklift=12, faint=["forklift"])
    (cause,) = calibrated(bags).contents.source.uncalibrated.values()
    assert "found NONE" in cause


def test_a_class_of_one_drive_does_not_leave_the_others_unproven():
    margins = calibrated(drives(5, person=5, car=1, truck=5))
    assert margins.classes == ("person", "truck") and not margins.unproven


def test_without_person_or_car_the_classes_go_together():
    assert calibrated(drives(forklift=12, pallet=5)).classes == ("forklift", "pallet")


@pytest.mark.parametrize(
    ("world", "options", "cause"),
    [
        ({"without_ids": ["truck"]}, {"horizon_ms": 100}, "labels have no id"),
        ({"undetected": ["truck"], "count": 40}, {"level": "image"}, "misses too many"),
        ({}, {"alpha": "car=0.1"}, "names no risk"),
    ],
)
def test_what_calibrated_for_cars_alone_still_does(world, options, cause):
    margins = calibrated(drives(car=40, truck=40, **world), **options)
    assert margins.classes == ("car",) and cause in margins.contents.source.uncalibrated["truck"]


@pytest.mark.parametrize(("classes", "name"), [((), "person"), ("car,bus", "bus")])
def test_a_person_or_a_named_class_is_never_left_out(classes, name):
    with pytest.raises(CpodError, match=f"{name}: too few samples"):
        calibrated(drives(car=12, person=1, bus=1), classes, unit="recording")
