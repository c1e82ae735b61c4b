import re
import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
from simulation import stills, write_evidence
from typer.main import get_command

from cpod_ros.cli.main import app
from cpod_ros.demo.street import drive
from cpod_ros.ros.settings import BoxSettings, CameraSettings, GuardSettings, ModelSettings, specs


def pages(root):
    return [*root.glob("*.md"), *root.glob("docs/*.md"), root / "calibration" / "README.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_python_examples_run(root, street):
    shutil.copy(street.model, "model.onnx")
    Path("drives").symlink_to(street.bags[0].parent)
    Path("held_out").symlink_to(street.held_out)
    for seed, name in enumerate(["recorded", "recorded_later"]):
        write_evidence(Path(name), stills(np.random.default_rng(seed), 60))
    cv2.imwrite("frame.png", next(drive(100, 1)).image)
    made = {}
    exec("\n".join(blocks(root / "docs" / "python.md", "python")), made)
    assert len(made["result"]) > 0 and made["car"].recall > 0.5
    assert len(made["frames"]) == 60 and made["counts"]["images"] == 5


def test_every_command_line_in_the_manual_parses(root):
    text = "".join(block for page in pages(root) for block in blocks(page, "sh")).replace(
        "\\\n", ""
    )
    lines = re.findall(r"^cpod (.*)", text, re.MULTILINE)
    assert len(lines) > 15
    for line in lines:
        command, words = get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("cpod", words)


def test_links_lead_somewhere_and_every_parameter_is_listed(root):
    for page in pages(root):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    manual = "".join(page.read_text() for page in pages(root))
    names = {
        name
        for kind in (BoxSettings, CameraSettings, GuardSettings, ModelSettings)
        for name in specs(kind)
    }
    assert not {name for name in names if f"`{name}`" not in manual}
