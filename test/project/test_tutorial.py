"""The tutorial's commands, run in order in one shell, must print what it shows."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from cpod_ros.ros.availability import child_environment

NEXT_STEP = "=== next step ==="
STEP = re.compile(r"```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)


def shape(text):
    """Numbers vary a little with the CPU, and the page wraps long lines."""
    return " ".join(re.sub(r"-?\d+(\.\d+)?", "#", text).split())


@pytest.mark.slow
def test_the_tutorial_stops_the_vehicle_and_prints_what_it_shows(root):
    pytest.importorskip("rclpy")
    page = (root / "docs" / "tutorial.md").read_text()
    steps = STEP.findall(page[page.index("\n## 1.") : page.index("\n## With your own")])
    script = f"echo '{NEXT_STEP}'\n".join(commands for commands, _ in steps)
    environment = child_environment()
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    with Path("printed.txt").open("w") as printed:
        shell = subprocess.Popen(
            ["bash", "-ec", script], env=environment, stdout=printed, start_new_session=True
        )
    try:
        assert shell.wait(600) == 0, Path("printed.txt").read_text()
    finally:
        with suppress(ProcessLookupError):  # nodes that a failed step left behind
            os.killpg(shell.pid, signal.SIGKILL)
    outputs = Path("printed.txt").read_text().split(NEXT_STEP)
    assert sum(bool(shown) for _, shown in steps) >= 4
    for (_, shown), output in zip(steps, outputs, strict=True):
        # Whether a standing vehicle is told to stop or to creep varies from frame to frame.
        for line in re.findall(r"^(?!\.\.\.|\d+ s ).+", shown, re.MULTILINE):
            assert shape(line) in shape(output), output
