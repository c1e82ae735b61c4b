"""A file that cpod did not write, and that the user did not name, is never replaced."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from support.simulated_bags import RECORDED, simulated_bag
from support.simulation import calibrated, stills

CALIBRATE = ["calibrate", "b", *RECORDED, "--hold-out", 0.3]
EVALUATE = ["evaluate", "b", *RECORDED, "--margins", "m.yaml", "--report", "r.html"]
AUDIT = ["audit", "b", *RECORDED[:2], "--margins", "m.yaml", "-n", 0]
DEMO = ["demo", "--record-only", "--drives", 10, "-o", "."]


@pytest.fixture(autouse=True)
def inputs(in_own_folder):
    simulated_bag("b")
    calibrated(stills(np.random.default_rng(1), 30)).save("m.yaml")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (CALIBRATE, "margins.yaml"),
        (CALIBRATE, "margins.json"),
        (CALIBRATE, "margins.html"),
        (CALIBRATE, "margins.escapes.csv"),
        (EVALUATE, "r.escapes.csv"),
        (AUDIT, "audit/audit.json"),
        (AUDIT, "audit/timeline.html"),
        (DEMO, "vehicle.yaml"),
        (["simulate"], "drive.mp4"),
    ],
)
def test_a_default_name_that_is_taken_is_refused(cpod, command, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("my notes")
    assert f"{name}: cpod will not replace" in cpod(*command, expect=2).err
    assert Path(name).read_text() == "my notes"


def test_a_named_file_is_replaced(cpod):
    Path("margins.yaml").write_text("my notes")
    cpod("calibrate", "b", *RECORDED, "-o", "margins.yaml")
    assert "cpod-margins" in Path("margins.yaml").read_text()


@pytest.mark.slow
def test_its_own_files_are_known_even_as_copies_but_not_once_they_are_written_over(cpod):
    for command in (CALIBRATE, EVALUATE, AUDIT):
        cpod(*command)
    for path in [*Path().glob("*.*"), *Path("audit").iterdir()]:
        Path(shutil.copyfile(path, "copy")).replace(path)
    for command in (CALIBRATE, EVALUATE, AUDIT):
        cpod(*command)
    Path("margins.json").write_text("my notes")
    cpod(*CALIBRATE, expect=2)
