import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cpod_ros.bags.writer import write_bag
from cpod_ros.dataset.detecting.cache import Cache
from cpod_ros.images.media import as_raw
from cpod_ros.margins.margins import Margins
from cpod_ros.messages.cdr import Header
from cpod_ros.ros.availability import child_environment
from support.simulated_bags import RECORDED, quantiles, simulated_bag


@pytest.mark.slow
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


@pytest.mark.slow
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
