import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from label_files import FORMATS, write_labels
from simulation import stills, write_evidence

from cpod_ros.conformal.margins import Margins
from cpod_ros.demo.run import record_drive
from cpod_ros.demo.street import drive
from cpod_ros.offline.detecting.cache import Cache
from cpod_ros.offline.sampling import shares
from cpod_ros.recordings.annotation import Annotation
from cpod_ros.recordings.bags.reader import open_bag
from cpod_ros.recordings.bags.writer import write_bag
from cpod_ros.recordings.cdr import Header
from cpod_ros.recordings.images import CompressedImage
from cpod_ros.recordings.images.media import as_raw
from cpod_ros.recordings.images.video_writer import write_video
from cpod_ros.ros.tools.availability import child_environment

RECORDED = ("--detections-topic", "/detections", "--frames", "stills")


def simulated_bag(path, frames=60, seed=0, spread=0.02, **more):
    return write_evidence(
        Path(path), stills(np.random.default_rng(seed), frames, per_frame=2, spread=spread), **more
    )


def quantiles(path="margins.yaml"):
    return [rule.quantiles for rule in Margins.load(path).rules.values()]


def test_the_script_in_calibration_is_the_command(root, cpod):
    arguments = [simulated_bag("b"), *RECORDED]
    cpod("calibrate", *arguments)
    script = [
        sys.executable,
        root / "calibration" / "calibrate.py",
        *arguments,
        "-o",
        "script.yaml",
    ]
    subprocess.run(script, env=child_environment(), check=True)
    assert Path("script.yaml").read_text() == Path("margins.yaml").read_text()


def test_an_interrupted_run_resumes_from_the_cache(street, cpod, monkeypatch, tmp_path):
    monkeypatch.setenv("CPOD_CACHE", str(tmp_path / "cache"))
    command = [
        "calibrate",
        *street.bags,
        "--model",
        street.model,
        "--score",
        "multiplicative",
        "--score-threshold",
        0.25,
    ]
    put, kept = Cache.put, []

    def interrupt_the_fiftieth(*given):
        kept.append(put(*given))
        if len(kept) == 50:
            raise KeyboardInterrupt

    monkeypatch.setattr(Cache, "put", interrupt_the_fiftieth)
    cpod(*command, expect=130)
    assert not Path("margins.yaml").exists()
    assert "70 frames to detect, 50 from the cache" in cpod(*command).err
    assert quantiles() == quantiles(street.margins)
    assert "0 frames to detect" in cpod(*command, "--alpha", 0.2, "--score-threshold", 0.4).err
    assert "120 frames to detect" in cpod(*command, "--nms-iou", 0.3).err


def test_bad_input_is_one_line_and_leaves_a_good_output_alone(street, cpod):
    good = Path(shutil.copy(street.margins, "margins.yaml")).read_bytes()
    Path("damaged.onnx").write_bytes(street.model.read_bytes()[:5000])
    Path("noise.bag").write_bytes(b"noise")
    with write_bag(Path("unlabelled")) as bag:
        bag.image(Header(1, "camera"), as_raw(np.zeros((8, 8, 3), np.uint8)))
    model = ("--model", street.model)
    cases = {
        "missing: no such file": ["missing", *model],
        "noise.bag: cannot be read": ["noise.bag", *model],
        "unlabelled: has no labels": ["unlabelled", *model],
        "damaged.onnx: damaged": [street.held_out, "--model", "damaged.onnx"],
        "too few samples for alpha 0.001: it needs 999": [
            street.held_out,
            *model,
            "--alpha",
            0.001,
        ],
        "has no class bus": [street.held_out, *model, "--classes", "bus"],
        "either --model or --detections-topic": [street.held_out],
        "would destroy the input": [street.held_out, *model, "-o", street.model],
    }
    for message, arguments in cases.items():
        assert message in cpod("calibrate", *arguments, expect=2).err.splitlines()[-1]
    assert Path("margins.yaml").read_bytes() == good


def test_bad_and_unlabelled_frames_are_counted_and_not_taken_as_empty(street, cpod):
    with write_bag(Path("b")) as bag, open_bag(street.held_out) as source:
        for topic, time, data in source.messages(source.topics):
            bag.write(topic, source.topics[topic].type, time, data)
        for stamp in (5, 6):
            bag.image(Header(stamp, "camera"), CompressedImage("jpeg", b"noise"))
        bag.labels(Header(5, "camera"), Annotation.empty())
    chosen = ["b", "--model", street.model, "--margins", street.margins]
    assert "skipped 1 bad frames" in cpod("evaluate", *chosen, "--json", "e.json").err
    summary = json.loads(Path("e.json").read_text())
    assert [summary[key] for key in ("frames", "unlabelled_frames", "bad_frames")] == [8, 1, 1]
    assert "skipped 2 bad frames" in cpod("replay", *chosen, "-o", "out").err


def test_one_bad_bag_among_many_is_named_or_left_out_and_recorded(street, cpod):
    Path("broken.mcap").write_bytes(b"noise")
    command = ["calibrate", *street.bags, "broken.mcap", "--model", street.model]
    assert "broken.mcap" in cpod(*command, expect=2).err
    cpod(*command, "--skip-bad")
    assert list(Margins.load("margins.yaml").contents.source.skipped_bags) == ["broken.mcap"]


def test_copies_of_a_recording_do_not_count_as_more(street, cpod):
    copies = [shutil.copytree(street.held_out, f"copy_{index}") for index in range(10)]
    refused = cpod("calibrate", *copies, "--model", street.model, "--unit", "recording", expect=2)
    assert "another bag has too" in refused.err and "and has 1" in refused.err


@pytest.mark.parametrize(
    ("bag", "message"),
    [
        ({"scale": 1 / 2000}, "shares of the image"),
        ({"scale": 0.5}, "scaled by 2"),
        ({"scale": 0.13}, "other units"),
        ({"name": "vehicle"}, "labels are of: vehicle (see --class-map)"),
    ],
)
def test_implausible_labels_name_the_suspicion(cpod, bag, message):
    assert message in cpod("calibrate", simulated_bag("b", **bag), *RECORDED, expect=2).err


def test_spellings_ids_and_a_class_map_give_one_class(cpod):
    cpod("calibrate", simulated_bag("b"), *RECORDED, "-o", "plain.yaml")
    for name in ("Car ", "3", "Vehicle"):
        cpod("calibrate", simulated_bag("b", name=name), *RECORDED, "--class-map", "vehicle=car")
        assert quantiles() == quantiles("plain.yaml")


def test_the_verdict_and_the_gate(cpod):
    cpod("calibrate", simulated_bag("calibration", 300), *RECORDED)
    gate = [*RECORDED, "--margins", "margins.yaml", "--fail-under", 0.85]
    assert "car: supported" in cpod("evaluate", simulated_bag("alike", 300, 1), *gate).out
    assert (
        "car: contradicted"
        in cpod("evaluate", simulated_bag("harder", 300, 2, 0.04), *gate, expect=1).out
    )
    assert (
        "300 of the 300 frames were also used for calibration"
        in cpod("evaluate", "calibration", *gate, expect=1).err
    )
    assert cv2.imread("miscoverage.png").std() > 0


@pytest.mark.parametrize(
    "flags",
    [
        ["--level", "image"],
        ["--level", "risk", "--loss", "pixels"],
        ["--level", "coordinate"],
        ["--two-sided", "--size-bands", 2],
    ],
)
def test_every_level_runs_through_evaluate_and_replay(street, cpod, flags):
    cpod(
        "calibrate",
        *street.bags,
        "--model",
        street.model,
        "--alpha",
        0.4,
        "--score-threshold",
        0.1,
        "--min-height",
        30,
        *flags,
    )
    chosen = [street.held_out, "--model", street.model, "--margins", "margins.yaml"]
    cpod("evaluate", *chosen, "--json", "e.json", "--report", "r.html")
    assert 0 < json.loads(Path("e.json").read_text())["classes"]["car"]["promised"]["value"] <= 1
    cpod("replay", *chosen, "-o", "out")
    with open_bag(Path("out")) as bag:
        assert bag.topics["/safety_node/safety_boxes"].count == 8
        assert ("/safety_node/inner_boxes" in bag.topics) == ("--two-sided" in flags)


def test_replay_against_a_golden_bag(street, cpod):
    chosen = ["--model", street.model, "--margins", street.margins]
    cpod("replay", street.held_out, *chosen, "-o", "golden", "--video", "v.mp4")
    assert cv2.VideoCapture("v.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 8
    assert (
        "0 of 8 frames differ"
        in cpod("replay", street.held_out, *chosen, "--expect", "golden", "--tolerance", 0).out
    )
    other = cpod(
        "replay",
        street.held_out,
        *chosen,
        "--alpha",
        0.3,
        "--expect",
        "golden",
        "--junit",
        "j.xml",
        expect=1,
    )
    assert "px from car (" in other.out
    assert len(ElementTree.parse("j.xml").findall("testcase/failure")) == 8
    shorter = record_drive(Path("shorter"), 100, 6)
    assert (
        cpod("replay", shorter, *chosen, "--expect", "golden", expect=1).out.count("has no result")
        == 2
    )


def test_videos_and_image_folders_are_imported_and_told_apart(street, cpod):
    from cpod_ros.offline.pairing import Topics, read_recording

    with write_video(Path("clip.mp4"), 20) as film:
        for frame in drive(1, 6):
            film.add(frame.image)
    assert "6 images" in cpod("import", "clip.mp4", "-o", "video").out
    assert "640x360 jpeg at 20 Hz" in cpod("inspect", "video").out
    Path("stills").mkdir()
    rng = np.random.default_rng(0)
    for index in range(5):
        cv2.imwrite(
            f"stills/{index}.PNG",
            cv2.resize(rng.integers(256, size=(5, 9, 3), dtype=np.uint8), (640, 360)),
        )
    write_labels(
        "yolo",
        {f"{i}.png": [("car", 100 * i, 5, 100 * i + 50, 60)] for i in range(4)},
        Path("stills"),
    )
    assert "5 images, 4 labelled frames" in cpod("import", "stills", "--raw", "-o", "bag").out
    assert read_recording(street.held_out, Topics(), None).looks.kind == "video"


def test_a_sample_is_spread_evenly_over_recordings():
    assert shares([1000, 3, 50, 1000], 100, np.random.default_rng(0)) in (
        [33, 3, 32, 32],
        [32, 3, 32, 33],
    )
    drawn = np.mean(
        [shares([1, 1000, 1000], 1, np.random.default_rng(seed)) for seed in range(300)], axis=0
    )
    assert drawn == pytest.approx(1 / 3, abs=0.1)


def test_sampled_frames_labelled_in_any_format_give_the_same_margins(street, cpod):
    bags, model = street.bags[:14], ("--model", street.model)
    cpod("sample", *bags, "-n", 42, "-o", "sample", *model)
    assert "model-labelled" in Path("sample/prelabels.json").read_text()
    assert "not empty" in cpod("sample", *bags, "-o", "sample", expect=2).err
    command = ["calibrate", *bags, *model, "--classes", "car", "--alpha", 0.2, "--labels"]
    assert "unreviewed pre-labels" in cpod(*command, "sample/prelabels.json", expect=2).err

    labels = {}
    for name in Path("sample/frames.list").read_text().split():
        bag, stamp = name.removesuffix(".jpg").split("__")
        with open_bag(bags[0].with_name(bag)) as opened:
            messages = opened.messages(["/ground_truth"], int(stamp), int(stamp) + 1)
            boxes = opened.boxes("/ground_truth", next(messages)[2]).boxes
        labels[name] = [
            (c, *b)
            for c, b in zip(boxes.classes, boxes.xyxy.tolist(), strict=True)
            if c != "ignore"
        ]
    assert len(labels) == 42
    found = []
    for name in FORMATS:
        cpod(*command, write_labels(name, labels, Path("sample", name)))
        found.append(quantiles())
    assert np.allclose(found, found[0], atol=2e-6)
