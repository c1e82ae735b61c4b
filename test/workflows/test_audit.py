import json
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Detector, Inputs, Margins, Topics, audit, replay
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.images.encodings import CompressedImage
from cpod_ros.images.media import compress
from cpod_ros.messages.cdr import BoxMessage, Header
from cpod_ros.workflows.audit import frames
from support.crowded_street import drive
from support.damage import noisy
from support.simulated_bags import RECORDED
from support.traffic import traffic, write_traffic

FAULTS = [["blinded", 1.0, 1.5], ["refused", 2.0, 2.1], ["silent", 3.9, 5.0], ["frozen", 5.8, 7.0]]


def header(frame):
    return Header(FIRST_STAMP + frame * 10**8, "camera")


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """Ten seconds with FAULTS, after which the camera dies and the recorder goes on."""
    images = [frame.image for frame in drive(100, 16)]
    rng = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("field") / "field"
    with write_bag(path) as bag:
        for frame in (*range(30), *range(50, 80)):
            pixels = images[0] if 55 <= frame < 70 else noisy(images[1 + frame % 15], rng)
            pixels = np.full_like(pixels, frame) if 10 <= frame < 15 else pixels
            bag.image(
                header(frame), CompressedImage("jpeg", b"x") if frame == 20 else compress(pixels)
            )
        bag.attributes(header(100), {"still": "recording"})
    return path


def withdrawals(timeline):
    return [[p.cause, round(p.start, 3), round(p.end, 3)] for p in timeline.withdrawals]


def test_each_fault_is_on_the_timeline_and_the_sample_is_never_replaced(street, field, cpod):
    command = ["audit", field, "--model", street.model, "--margins", street.margins, "-n", 5]
    assert "would not have applied for 4.0 s of 10.0 s" in cpod(*command, expect=1).out
    (bag,) = json.loads(Path("audit/audit.json").read_text())["bags"]
    periods = [[p["cause"], p["start"], p["end"]] for p in bag["periods"]]
    assert periods == [*FAULTS, ["silent", 8.9, 10.0]]
    assert "the image is frozen" in Path("audit/timeline.html").read_text()
    Path("audit/to_label/labels.json").write_text("a day's work")
    cpod(*command, expect=1)
    assert Path("audit/to_label/labels.json").exists()
    assert len(list(Path("audit/to_label_2/images").iterdir())) == 5


def test_a_clean_bag_passes(street, cpod):
    said = cpod("audit", street.held_out, "--model", street.model, "--margins", street.margins).out
    assert "would have applied throughout" in said


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_windows_and_workers_give_the_states_of_a_replay(street, field, monkeypatch, jobs):
    monkeypatch.setattr(frames, "WINDOW", 7)
    model, margins = Detector(street.model), Margins.load(street.margins)
    found = audit(field, model, margins, Inputs(cache=False, jobs=jobs)).timelines[field]
    for frame in replay(field, model, margins):
        at = (frame.time - FIRST_STAMP) / 1e9 + 0.01
        during = [period for period in found.withdrawals if period.start < at < period.end]
        assert [p.cause for p in during] == [reason.cause for reason in frame.state.reasons]


def test_frames_with_one_stamp_are_all_seen(street):
    image = next(drive(100, 1)).image
    with write_bag(Path("stuck")) as bag:
        for pixels in (image, image * 0):
            bag.image(header(0), compress(pixels))
    found = audit("stuck", Detector(street.model), Margins.load(street.margins))
    assert withdrawals(found.timelines[Path("stuck")]) == [["blinded", 0, 0]]


def test_the_bags_of_one_drive_are_watched_as_one(cpod):
    rng = np.random.default_rng(0)
    bags = [write_traffic(Path(f"drive_{index}"), traffic(rng)) for index in range(10)]
    cpod("calibrate", *bags, *RECORDED[:2], "--horizon-ms", 100)
    boxes = traffic(rng).boxes(0)
    for name, own in {
        "part_9": range(10),
        "part_10": range(10, 20),
        "part_11": range(37, 45),
    }.items():
        with write_bag(Path(name)) as bag:
            for frame in own:
                bag.boxes("/detections", BoxMessage(header(frame), boxes, [""] * len(boxes)))
    inputs = Inputs(Topics(detections="/detections"))
    found = audit(Path().glob("part_*"), None, Margins.load("margins.yaml"), inputs)
    assert list(map(withdrawals, found.timelines.values())) == [
        [],
        [["silent", 1.9, 2.7]],
        [["frame_gap", 0, 0.1]],
    ]


def test_a_bad_bag_is_named_and_nothing_is_written(street, cpod):
    Path("bad.mcap").write_text("no bag")
    command = [
        "audit",
        street.held_out,
        "bad.mcap",
        "--model",
        street.model,
        "--margins",
        street.margins,
    ]
    assert "bad.mcap: cannot be read" in cpod(*command, expect=2).err
    assert not Path("audit").exists()
    cpod(*command, "--skip-bad", "-n", 0)
    assert list(json.loads(Path("audit/audit.json").read_text())["skipped_bags"]) == ["bad.mcap"]
