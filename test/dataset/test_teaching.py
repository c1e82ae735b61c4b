from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Detector, Inputs, Margins, Options, calibrate
from cpod_ros.core.boxes import contains, iou
from cpod_ros.dataset.collect import pair
from cpod_ros.dataset.teaching import clip_ms_for
from cpod_ros.demo.recording import record_journey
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


def test_a_teacher_takes_no_other_labels(street, teacher, cpod):
    flags = ["--model", street.model, "--teacher", teacher, "--labels", "labels.json"]
    assert "takes no --labels" in cpod("calibrate", *street.bags, *flags, expect=2).err


@pytest.mark.slow
def test_a_teacher_labels_whole_clips_with_ids_which_serve_a_horizon(street, teacher):
    bags = [record_journey(Path(f"drive_{seed}"), seed, 22) for seed in range(3)]
    inputs = Inputs(teacher=Detector(teacher), teacher_frames=20)
    taught = pair(bags, inputs, False, clip_ms_for(Options(horizon_ms=100)))
    objects_of_id = defaultdict(set)
    labelled = pair(bags, Inputs(), False, 0)
    for recording, real in zip(taught.recordings, labelled.recordings, strict=True):
        assert np.diff([frame.stamp for frame in recording.frames]).tolist() == [10**8] * 10
        truths = {frame.stamp: frame.labels for frame in real.frames}
        for frame in recording.frames:
            truth = truths[frame.stamp]
            pairs = iou(frame.labels.boxes.xyxy[:, None], truth.boxes.xyxy) > 0.7
            for own, true in np.argwhere(pairs):
                objects_of_id[recording, frame.labels.ids[own]].add((recording, truth.ids[true]))
    objects = set().union(*objects_of_id.values())
    assert len(objects) > 5 and len(objects_of_id) <= 1.2 * len(objects)
    assert np.mean([len(each) == 1 for each in objects_of_id.values()]) > 0.9
    options, inputs = Options(horizon_ms=100), replace(inputs, drift=False)
    margins = calibrate(
        street.bags, Detector(street.model), "car", options, replace(inputs, teacher_frames=120)
    )
    assert "until 100 ms after" in margins.promise and margins.unproven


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
