from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Detector, Margins
from cpod_ros.core.boxes import contains, iou
from support.bag_files import CAMERA, rewritten
from support.crowded_street import drive
from support.simulated_bags import simulated_bag


@pytest.fixture(scope="module")
def unlabelled(street, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unlabelled")
    return [
        rewritten(
            bag, folder / bag.name, change=lambda *message: [message] * (message[0] == CAMERA)
        )
        for bag in street.bags
    ]


def test_a_teacher_gives_margins_that_hold_its_boxes_and_say_so(street, teacher, unlabelled, cpod):
    assert "--teacher" in cpod("calibrate", *unlabelled, "--model", street.model, expect=2).err
    flags = ["--model", street.model, "--teacher", teacher, "--teacher-frames", 90]
    assert "model-labelled" in cpod("calibrate", *unlabelled, *flags).out
    margins, pupil, master = Margins.load("margins.yaml"), Detector(street.model), Detector(teacher)
    assert (margins.contents.frames, margins.contents.recordings) == (90, 30)
    assert margins.values["labels"] == "model-labelled" and "teacher.onnx" in margins.promise
    assert margins.contents.method.teacher.model == master.fingerprint
    held = []
    for image in (next(drive(seed, 1)).image for seed in range(100, 150)):
        result, taught = margins.apply(pupil(image)), master(image).xyxy
        taught = taught.clip(0, image.shape[1::-1] * 2)
        rows, columns = (iou(result.detections.xyxy[:, None], taught) > 0.6).nonzero()
        held += contains(result.xyxy[rows], taught[columns]).tolist()
    assert len(held) > 50 and 0.85 < np.mean(held) < 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--horizon-ms", 100], "no ids and no 3D positions, which --horizon-ms needs"),
        (["--camera-height", 1.5], "which --camera-height needs"),
        (["--labels", "labels.json"], "takes no --labels"),
    ],
)
def test_what_a_teacher_cannot_give_is_refused_before_it_runs(street, teacher, cpod, flags, cause):
    models = ["--model", street.model, "--teacher", teacher]
    said = cpod("calibrate", *street.bags, *models, *flags, expect=2).err
    assert cause in said and "frames to detect" not in said


def test_a_model_cannot_teach_itself(street, cpod):
    models = ["--model", street.model, "--teacher", street.model]
    assert "cannot teach itself" in cpod("calibrate", *street.bags, *models, expect=2).err


def test_a_bag_without_images_is_named_or_left_out(street, teacher, unlabelled, cpod):
    command = ["calibrate", *unlabelled, simulated_bag("boxes"), "--model", street.model]
    assert "boxes: has no image topic" in cpod(*command, "--teacher", teacher, expect=2).err
    assert not Path("margins.yaml").exists()
    cpod(*command, "--teacher", teacher, "--skip-bad")
    assert list(Margins.load("margins.yaml").contents.source.skipped_bags) == ["boxes"]


def test_a_teachers_flags_need_a_teacher(street, cpod):
    command = ["calibrate", *street.bags, "--model", street.model, "--teacher-frames", 5]
    assert "--teacher-frames needs --teacher" in cpod(*command, expect=2).err


def test_a_fault_of_the_teachers_names_the_teachers_flag(street, teacher, cpod):
    flags = ["--model", street.model, "--teacher", teacher, "--teacher-format", "unheard-of"]
    assert "give --teacher-format" in cpod("calibrate", street.held_out, *flags, expect=2).err
