"""Between the bags and the margins, each frame and label is used, or counted with a reason."""

import json
import os
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Detections, Detector, Margins, Options, calibrate
from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import boxes_of
from cpod_ros.bags.writer import write_bag
from cpod_ros.images.media import compress
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages.cdr import BoxMessage, Header
from support.crowded_street import drive, record_drive
from support.label_files import write_labels
from support.simulation import stills

RECORDED = ("--detections-topic", "/detections", "--frames", "stills")
MS = 10**6


def boxes_bag(name, seed=0, labelled="car", detected="car", stamps=None, change=None, size=None):
    """60 frames of one car. `stamps` gives, for a frame's label, its detection messages' stamps."""
    evidence = stills(np.random.default_rng(seed), 60)
    with write_bag(Path(name)) as bag:
        for index in range(60):
            stamp, rows = (1000 + 100 * index) * MS, [index]
            if size:
                bag.resolution(Header(stamp, "camera"), size)
            truth = Detections.named(evidence.truths.xyxy[rows], [labelled])
            bag.labels(Header(stamp, "camera"), Annotation(truth, [""]))
            for own in stamps(index, stamp) if stamps else [stamp]:
                # Only the message meant for this label is right.
                xyxy = evidence.detections.xyxy[rows] + 300 * (abs(own - stamp) > 15 * MS)
                found = Detections.named(change(xyxy) if change else xyxy, [detected], [0.9])
                bag.boxes("/detections", BoxMessage(Header(own, "camera"), found, [""]))
    return name


def evaluated(cpod, *arguments):
    said = cpod("evaluate", *arguments, "--margins", "margins.yaml", "--json", "e.json")
    return json.loads(Path("e.json").read_text()), said.err


def contents():
    return Margins.load("margins.yaml").contents


def test_frames_that_a_recorded_detector_did_not_answer_are_misses_unless_dropped(cpod):
    cpod("calibrate", boxes_bag("a"), *RECORDED)
    half = boxes_bag("half", 1, stamps=lambda index, stamp: [stamp] * (index % 2))
    summary, said = evaluated(cpod, half, *RECORDED)
    assert (summary["classes"]["car"]["recall"], summary["silent_frames"]) == (0.5, 30)
    assert "30 labelled frames have no message" in said
    summary, _ = evaluated(cpod, half, *RECORDED, "--dropped-frames")
    assert summary["classes"]["car"]["recall"] == 1
    assert summary["left_out"] == {"label messages that have no frame on /detections": 30}
    refused = cpod("calibrate", half, *RECORDED, "--level", "image", "--alpha", 0.2, expect=2)
    assert "misses too many" in refused.err


def test_the_nearest_frame_within_the_tolerance_gets_the_label(cpod):
    bag = boxes_bag("a", stamps=lambda _, stamp: [stamp - 18 * MS, stamp + 15 * MS])
    cpod("calibrate", bag, *RECORDED, "--stamp-tolerance", 20)
    assert contents().classes["car"].matched == 60


def test_a_repeated_stamp_is_skipped_and_counted(cpod, street):
    frames = list(drive(0, 12))
    with write_bag(Path("b")) as bag:
        for index, frame in enumerate(frames):
            header = Header((index + 1) * 100 * MS, "camera")
            bag.labels(
                header, Annotation(Detections.named(frame.xyxy, frame.classes), frame.track_ids)
            )
            bag.image(header, compress(frame.image))
            if index == 5:
                bag.image(header, compress(frame.image * 0))
    shutil.copy(street.margins, "margins.yaml")
    summary, _ = evaluated(cpod, "b", "--model", street.model)
    assert (summary["frames"], summary["left_out"]["frames that repeat a stamp"]) == (12, 1)
    clean, _ = evaluated(cpod, record_drive(Path("clean"), 0, 12), "--model", street.model)
    assert summary["classes"]["car"]["matched"] == clean["classes"]["car"]["matched"]


@pytest.mark.parametrize(
    ("labelled", "detected"), [("car", "2"), ("car", "3"), ("2", "car"), ("3", "car")]
)
def test_class_numbers_are_read_the_way_that_labels_and_detections_agree(cpod, labelled, detected):
    cpod("calibrate", boxes_bag("a", 0, labelled, detected), *RECORDED)
    assert contents().classes["car"].matched == 60
    summary, _ = evaluated(cpod, boxes_bag("b", 1, labelled, detected), *RECORDED)
    assert summary["classes"]["car"]["recall"] == 1
    found = Margins.load("margins.yaml").apply(Detections.named([[0, 0, 9, 9]], [detected]))
    assert found.detections.classes == ["car"]


def test_evaluate_and_replay_refuse_what_the_node_would(cpod):
    cpod("calibrate", boxes_bag("a", size=(800, 800)), *RECORDED)
    chosen = [*RECORDED[:2], "--margins", "margins.yaml"]
    for bag, cause in [
        (boxes_bag("numbers", 1, detected="0"), "the class '0'"),
        (boxes_bag("larger", 1, size=(1600, 1600)), "resolution is 1600x1600"),
    ]:
        assert cause in cpod("evaluate", bag, *chosen, expect=2).err
        assert cause in cpod("replay", bag, *chosen, "-o", "out", expect=2).err


def test_a_class_map_entry_that_matches_nothing_is_named(cpod):
    said = cpod(
        "calibrate",
        boxes_bag("a", labelled="van"),
        *RECORDED,
        "--class-map",
        "van=car,vna=car,dog=ignore",
    )
    assert "dog=ignore" not in said.err and "The guard does not stop for: dog" in said.out
    assert "vna=car matches nothing" in said.err and "van=car matches" not in said.err


@pytest.mark.parametrize(
    ("change", "suspicion"),
    [
        (lambda xyxy: xyxy + np.tile([0, 24], 2), "px in x and -2"),
        (lambda xyxy: xyxy + np.tile([0, 200], 2), "padded"),
        (lambda xyxy: xyxy / 2 + np.tile([0, 140], 2), "a 640x640 input"),
    ],
)
def test_boxes_in_a_networks_padded_input_name_the_suspicion(cpod, change, suspicion):
    bag = boxes_bag("a", change=change, size=(1280, 720))
    is_hopeless = "px" not in suspicion
    assert suspicion in cpod("calibrate", bag, *RECORDED, expect=2 * is_hopeless).err


def test_a_bag_whose_name_is_not_text_gives_margins_that_load(cpod):
    cpod("calibrate", boxes_bag(os.fsdecode(b"caf\xe9\x1b")), *RECORDED)
    assert contents().source.bags == ["caf\\xe9\\x1b"]


def test_crowded_frames_that_are_too_few_are_refused_before_any_geometry(monkeypatch):
    from cpod_ros.conformal.levels import risk, risk_path
    from support.simulation import calibrated

    for module in (risk, risk_path):
        monkeypatch.setattr(module, "first_cover", None)
    with pytest.raises(Exception, match="too few samples"):
        calibrated(stills(np.random.default_rng(0), 20, per_frame=1000), level="risk")


@pytest.mark.slow
def test_the_drift_monitor_learns_from_unlabelled_frames_and_bags(cpod, street):
    with write_bag(Path("plain")) as bag:
        for index, frame in enumerate(drive(500, 30)):
            bag.image(Header((index + 1) * 100 * MS, "camera"), compress(frame.image // 3))
    command = ["calibrate", *street.bags, "--model", street.model, "--score", "multiplicative"]
    cpod(*command)
    before = contents()
    said = cpod(*command, "plain")
    assert "30 frames to detect for the drift monitor" in said.err and "a gross change" in said.out
    assert contents().classes == before.classes and contents().source.unlabelled_bags == ["plain"]
    brightness = before.drift.features.index("brightness")
    assert contents().drift.usual[brightness][0] < before.drift.usual[brightness][0]
    assert "drift monitor (" not in cpod(*command, "plain", "--no-drift").err
    assert contents().drift is None


def test_ten_hours_of_unlabelled_boxes_let_the_monitor_notice_fine_changes(cpod):
    rng, bags = np.random.default_rng(0), [f"hour_{number}" for number in range(10)]
    for name in bags:
        with write_bag(Path(name)) as bag:
            for minute in range(60):
                found = stills(rng, 1, per_frame=2).detections
                header = Header((minute + 100) * 60_000 * MS, "camera")
                bag.boxes("/detections", BoxMessage(header, found, [""] * 2))
    cpod("calibrate", boxes_bag("a"), *bags[:8], *RECORDED[:2])
    assert contents().drift.level is None and "needs 1 more hours" in contents().drift.statement
    cpod("calibrate", "a", *bags[:8], shutil.copytree(bags[0], "copy"), *RECORDED[:2])
    assert contents().drift.level is None
    cpod("calibrate", "a", *bags, *RECORDED[:2])
    assert contents().drift.level is not None


@pytest.fixture
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("CPOD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.slow
def test_a_detector_that_keeps_fewer_classes_has_its_own_cache(street, own_cache):
    detector, options = Detector(street.model), Options(score="multiplicative")
    assert calibrate(street.bags, detector.variant(classes=["car"]), (), options).classes == (
        "car",
    )
    assert calibrate(street.bags, detector, (), options).contents.classes["person"].matched > 50


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["zeroblob(length(boxes))", "substr(boxes, 1, 100)", "7"])
def test_a_damaged_cache_entry_is_detected_again(street, cpod, own_cache, damage):
    command = [
        "calibrate",
        *street.bags[:12],
        "--model",
        street.model,
        "--classes",
        "car",
        "--alpha",
        0.2,
    ]
    cpod(*command)
    clean = Path("margins.yaml").read_text()
    with sqlite3.connect(next(own_cache.rglob("*.sqlite"))) as database:
        database.execute(f"UPDATE frames SET boxes = {damage} WHERE rowid = 3")
    assert "1 damaged entries were detected again" in cpod(*command).err
    assert Path("margins.yaml").read_text() == clean


@pytest.mark.slow
@pytest.mark.parametrize(
    ("saved_as", "rounded", "by_another_model"),
    [
        ("yolo", float, False),
        ("voc", round, False),
        ("csv", int, False),
        ("label_studio", float, True),
    ],
)
def test_unchanged_pre_labels_are_refused_wherever_they_lie(
    street, cpod, own_cache, tmp_path, saved_as, rounded, by_another_model
):
    bags = street.bags[:14]
    cpod("sample", *bags, "-n", 42, "-o", "sample", "--model", street.model)
    coco = json.loads(Path("sample/prelabels.json").read_text())
    names = {entry["id"]: entry["name"] for entry in coco["categories"]}
    labels = {image["file_name"]: [] for image in coco["images"]}
    for entry in coco["annotations"]:
        x, y, width, height = map(rounded, entry["bbox"])
        own = labels[coco["images"][entry["image_id"] - 1]["file_name"]]
        own.append((names[entry["category_id"]], x, y, x + width, y + height))
    shutil.rmtree("sample")
    source = ["--model", street.model]
    if by_another_model:
        bags, source = [_with_true_boxes_as_detections(bag) for bag in bags], RECORDED[:2]
    else:
        shutil.rmtree(own_cache)  # as on another machine
    file = write_labels(saved_as, labels, tmp_path / "elsewhere")
    assert (
        "unreviewed pre-labels" in cpod("calibrate", *bags, *source, "--labels", file, expect=2).err
    )


def _with_true_boxes_as_detections(path):
    with open_bag(path) as source, write_bag(Path(path.name)) as bag:
        for topic, time, data in source.messages(source.topics):
            if topic == "/ground_truth":
                bag.boxes("/detections", replace(boxes_of(source, topic, data), positions=None))
            else:
                bag.write(topic, source.topics[topic].type, time, data)
    return path.name


def test_a_label_that_was_saved_twice_counts_once(cpod):
    rng = np.random.default_rng(0)
    with write_bag(Path("a")) as bag:
        for index in range(30):
            frame, header = stills(rng, 1), Header((index + 1) * 100 * MS, "camera")
            bag.labels(header, Annotation(frame.truths[[0, 0]], ["", ""]))
            bag.boxes("/detections", BoxMessage(header, frame.detections, [""]))
    cpod("calibrate", "a", *RECORDED)
    assert contents().classes["car"].truths == 30
    assert contents().source.left_out == {"labels that their frame has twice": 30}


def test_damage_to_a_bag_is_recorded_in_the_output(cpod):
    (file,) = Path(boxes_bag("a")).glob("*.db3")
    file.write_bytes(file.read_bytes()[:-3000])
    cpod("calibrate", "a", *RECORDED)
    assert contents().source.left_out["damaged or missing bag files, wholly or in part"] == 1


@pytest.mark.parametrize("name", ["b/b.db3", "b/metadata.yaml", "old.bag"])
def test_an_output_never_replaces_a_recording_even_if_it_is_no_input(cpod, name):
    boxes_bag("b")
    Path("old.bag").write_bytes(b"#ROSBAG V2.0")
    before = Path(name).read_bytes()
    assert (
        "is a recording" in cpod("calibrate", boxes_bag("a"), *RECORDED, "-o", name, expect=2).err
    )
    assert Path(name).read_bytes() == before


def test_boxes_that_nearly_fit_but_are_in_a_networks_pixels_are_refused(cpod):
    bag = boxes_bag("a", change=lambda xyxy: xyxy + np.tile([0, 24], 2), size=(1280, 1232))
    assert "give --boxes-in 1280x1280" in cpod("calibrate", bag, *RECORDED, expect=2).err
