import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer.main import get_command

from cpod_ros.cli.main import app
from cpod_ros.cli.protection import OUTPUTS
from cpod_ros.margins.margins import Margins
from cpod_ros.support.errors import CpodError
from cpod_ros.support.files import protecting, read_names, write_atomically
from cpod_ros.support.files.protection import protect_inputs

DESTROY = "writing it would destroy the input"
EVALUATE = "evaluate bag --model m.onnx --margins m.yaml"
REPLAY = "replay bag --model m.onnx --margins m.yaml"


def tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def inputs(street):
    for name in ("bag", "golden", "cut"):
        shutil.copytree(street.held_out, name)
    Path("cut/metadata.yaml").unlink()
    shutil.copy("cut/held_out.db3", "cut/next.db3")
    shutil.copy(street.model, "m.onnx")
    shutil.copy(street.margins, "m.yaml")
    Path("labels").mkdir()
    for name in ("names.txt", "labels/a.txt", "plot.png", "r.escapes.csv", "m.onnx.data"):
        Path(name).write_text("car\n")
    Path("link").symlink_to("bag")
    Path("labels/b.txt").symlink_to("../names.txt")
    os.link("bag/held_out.db3", "hard.db3")


@pytest.mark.parametrize(
    "line",
    [
        "calibrate bag --model m.onnx -o bag/held_out.db3",
        "calibrate bag --model m.onnx -o bag/new/m.yaml",
        "calibrate bag --model m.onnx -o link/metadata.yaml",
        "calibrate bag --model m.onnx -o hard.db3",
        "calibrate bag --model m.onnx -o m.onnx.data",
        "calibrate bag/metadata.yaml --model m.onnx -o bag/held_out.db3",
        "calibrate link/held_out.db3 --model m.onnx -o bag/metadata.yaml",
        "calibrate cut --model m.onnx -o cut/metadata.yaml",
        "calibrate cut/held_out.db3 --model m.onnx -o cut/next.db3",
        "calibrate bag --model m.onnx --names names.txt -o names.txt",
        "calibrate bag --model m.onnx --labels labels -o labels/a.txt",
        "calibrate bag --model m.onnx --labels labels -o names.txt",
        f"{EVALUATE} --json m.yaml",
        f"{EVALUATE} --report bag/r.html",
        f"{EVALUATE} --labels plot.png --plot plot.png",
        f"{EVALUATE} --labels r.escapes.csv --report r.html",
        f"{REPLAY} -o .",
        f"{REPLAY} --video bag/v.mp4",
        f"{REPLAY} --expect golden --junit golden/metadata.yaml",
        "sample bag -o bag/todo",
        "bench bag --model m.onnx --names names.txt --json names.txt",
        "import labels -o labels/a.txt",
        "model convert m.yaml m.onnx --names names.txt -o names.txt",
        "model get a/b/c.weights --cfg names.txt -o names.txt",
        "model get a/b/names.txt --names names.txt",
        "model optimize m.onnx --classes car --bag bag -o bag/m.onnx",
    ],
)
def test_no_command_writes_over_an_input_or_starts_its_work(inputs, cpod, line):
    before = tree()
    (said,) = cpod(*line.split(), expect=2).err.splitlines()
    assert DESTROY in said
    assert tree() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{EVALUATE} --json x --report link/../x", "two outputs"),
        (f"{EVALUATE} --json out/x.png --plot out/x.png", "two outputs"),
        (f"{EVALUATE} --report x.html --json x.escapes.csv", "two outputs"),
        (f"{REPLAY} -o x.mp4 --video x.mp4", "two outputs"),
        (f"{REPLAY} -o x --video x/v.mp4", "inside another output"),
    ],
)
def test_one_output_never_replaces_another(inputs, cpod, line, message):
    before = tree()
    assert message in cpod(*line.split(), expect=2).err
    assert tree() == before


def test_an_input_folder_that_is_no_bag_takes_outputs_again_and_again(cpod):
    cv2.imwrite("a.png", np.zeros((8, 8, 3), np.uint8))
    Path("stray.mcap").touch()
    for text in ("first", "second"):
        assert "1 images" in cpod("import", ".", "-o", "bag").out
        with protecting([Path(), Path("stray.mcap")], [Path("out.json")]):
            write_atomically(Path("out.json"), text)
        assert Path("out.json").read_text() == text


def test_what_a_command_did_not_declare_is_guarded_too():
    names = Path("names.txt")
    names.write_text("car")
    with protecting([names], []), pytest.raises(CpodError, match=DESTROY):
        write_atomically(names, "")
    with protecting([], [names]), pytest.raises(CpodError, match=DESTROY):
        read_names(names)
    with pytest.raises(CpodError, match=DESTROY):
        protect_inputs(names, Path())
    assert names.read_text() == "car"


def test_python_may_save_margins_where_it_loaded_them(inputs, street):
    Margins.load("m.yaml").save("m.yaml")
    assert Margins.load("m.yaml").contents == Margins.load(street.margins).contents


def test_every_listed_output_is_a_flag():
    commands = get_command(app).commands.values()
    assert {flag.name for command in commands for flag in command.params} >= OUTPUTS
