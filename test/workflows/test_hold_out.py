import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Inputs, Margins, RecordedFingerprint, Topics, hold_out
from cpod_ros.support.files import sha256_of
from support.simulated_bags import RECORDED, simulated_bag
from support.simulation import stills, write_evidence
from support.traffic import traffic, write_traffic

VIDEO = RECORDED[:2]


def held_out(bags, threshold=0.5, **more):
    detector = RecordedFingerprint(name="ours", score_threshold=threshold)
    return hold_out(bags, detector, 0.3, inputs=Inputs(Topics(detections="/detections"), **more))


def drives(count):
    rng = np.random.default_rng(0)
    return [write_traffic(Path(f"drive_{index:02d}"), traffic(rng)) for index in range(count)]


def test_one_command_gives_what_calibrate_and_evaluate_give_on_the_two_sides(cpod):
    bags, flags = drives(14), [*VIDEO, "--horizon-ms", 100]
    cpod("calibrate", *bags, *flags, "--hold-out", 0.3, "-o", "m.yaml")
    margins, summary = Margins.load("m.yaml"), json.loads(Path("m.json").read_text())
    used, held = margins.contents.source.bags, summary["bags"]
    assert len(held) == 4 and sorted(used + held) == [bag.name for bag in bags]
    assert summary["checksums"][0]["sha256"] == sha256_of(Path("m.yaml"))
    page = Path("m.html").read_text()
    assert "--hold-out 0.3 -o m.yaml" in page and "until 100 ms after it" in page
    cpod("calibrate", *used, *flags)
    cpod("evaluate", *held, *VIDEO, "--margins", "margins.yaml", "--json", "e.json")
    assert json.loads(Path("e.json").read_text())["classes"] == summary["classes"]


def test_the_cut_does_not_depend_on_the_detector_and_hardly_on_new_bags():
    bags = drives(14)
    first = held_out(bags[:13]).figures.bags
    assert held_out(bags[12::-1], threshold=0.6).figures.bags == first
    assert len(set(held_out(bags).figures.bags) - set(first)) <= 1


@pytest.mark.parametrize("pieces", [1, 5])
def test_one_drive_is_cut_by_time_with_a_gap_however_many_bags_hold_it(pieces):
    whole = stills(np.random.default_rng(0), 600)  # 60 s
    whole = replace(whole, frames=replace(whole.frames, is_video=True))
    piece = np.arange(600) * pieces // 600
    bags = [write_evidence(Path(f"b{i}"), whole.subset(piece == i)) for i in range(pieces)]
    result = held_out(bags)
    assert (result.margins.contents.frames, result.figures.frames) == (370, 180)
    assert result.margins.contents.source.left_out == {"frames in the gap of --hold-out": 50}
    assert not result.figures.frames_shared_with_calibration


def test_stills_are_cut_one_by_one():
    result = held_out(simulated_bag("photos", 200), frames="stills")
    assert (result.margins.contents.frames, result.figures.frames) == (140, 60)
    assert result.margins.contents.exact and not result.figures.frames_shared_with_calibration


@pytest.mark.parametrize(
    ("frames", "flags", "cause"),
    [
        (1, ["--hold-out", 0.3], "leaves none on one side"),
        (60, ["--report", "r.html"], "need --hold-out"),
        (60, ["--hold-out", 0.3, "-o", "m.json"], "two outputs"),
        (60, ["--hold-out", 0.3, "--require", "bus:recall>0"], "the classes are car"),
    ],
)
def test_a_refusal_writes_nothing(cpod, frames, flags, cause):
    assert cause in cpod("calibrate", simulated_bag("b", frames), *RECORDED, *flags, expect=2).err
    assert [path.name for path in Path().iterdir()] == ["b"]


def worse_when_held_out():
    """60 drives, of which those that --hold-out 0.3 draws have three times the errors."""
    rng, names = np.random.default_rng(0), [f"d{index}" for index in range(60)]
    hashes = {name: hashlib.sha256(f"0 {name}".encode()).digest() for name in names}
    worse = sorted(names, key=hashes.get)[:18]
    spreads = {name: 0.06 if name in worse else 0.02 for name in names}
    return [write_evidence(Path(n), stills(rng, 4, spread=s)) for n, s in spreads.items()]


def contents_here():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_margins_that_fail_their_test_are_not_installed(cpod):
    contradicted = ["calibrate", *worse_when_held_out(), *VIDEO, "--hold-out", 0.3, "-o", "m.yaml"]
    said = cpod(*contradicted, expect=1).out
    assert "car: CONTRADICTED" in said and "m.yaml was not written" in said
    assert set(contents_here()) == {"m.json", "m.html", "m.escapes.csv"}

    good = ["calibrate", simulated_bag("b", 200), *RECORDED, "--hold-out", 0.3, "-o", "m.yaml"]
    cpod(*good)
    before = contents_here()
    for failing in (contradicted, [*good, "--alpha", 0.2, "--require", "added_area<0"]):
        assert "m.yaml stays as it was" in cpod(*failing, expect=1).out
        assert before.items() < contents_here().items()
        assert "May I ship this? <b>No" in Path("m.rejected.html").read_text()


def test_one_held_out_drive_contradicts_nothing_but_may_fall_far_short(cpod):
    rng, names = np.random.default_rng(0), [f"drive_{number}" for number in range(5)]
    command = ["calibrate", *names, *VIDEO, "--hold-out", 0.2, "--alpha", 0.25, "-o", "m.yaml"]
    for name in names:
        write_evidence(Path(name), stills(rng, 30, spread=0.002))
    cpod(*command)
    held_out = next(
        name for name in names if name in Margins.load("m.yaml").contents.source.held_out
    )
    shutil.rmtree(held_out)
    write_evidence(Path(held_out), stills(rng, 30, spread=0.05))
    said = cpod(*command, expect=1).out
    assert "TOO LITTLE EVIDENCE" in said and "m.yaml stays as it was" in said


def test_evidence_does_not_stay_beside_other_margins(cpod):
    command = ["calibrate", simulated_bag("b"), *RECORDED, "-o", "m.yaml"]
    cpod(*command, "--hold-out", 0.3)
    before = contents_here()
    assert "is now m.outdated.json, m.outdated.html" in cpod(*command, "--alpha", 0.5).out
    assert not Path("m.html").exists() and contents_here()["m.outdated.json"] == before["m.json"]
    cpod(*command, "--hold-out", 0.3)
    cpod(*command, "--hold-out", 0.3, "--report", "elsewhere.html")
    assert Path("m.json").exists() and not Path("m.html").exists()
