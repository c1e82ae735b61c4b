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


NUMBER = re.compile(r"(-?\d+(?:\.\d+)?)(%?)")


def is_printed(shown, output):
    """The same words, and about the same figures: they vary a little with the CPU.

    The page wraps long lines.
    """
    words, figures = NUMBER.split(" ".join(shown.split()))[::3], NUMBER.findall(shown)
    pattern = r"(-?\d+(?:\.\d+)?)%?".join(map(re.escape, words))
    return any(
        all(
            float(printed) == pytest.approx(float(figure), rel=0.05, abs=tolerance(figure, unit))
            for printed, (figure, unit) in zip(found.groups(), figures, strict=True)
        )
        for found in re.finditer(pattern, " ".join(output.split()))
    )


def tolerance(figure, unit):
    """Two points of a percentage; else three in the last decimal place, or 0.03 at least."""
    places = len(figure.partition(".")[2])
    return 2 if unit else max(3 * 10**-places, 0.03) if places else 0


def test_a_figure_that_is_far_off_does_not_pass():
    shown = "93.0% of 120 cars, at 3.5 m"
    assert is_printed(shown, "so 92.1%  of 122 cars,\nat 3.3 m")
    for wrong in (
        "83.0% of 120 cars, at 3.5 m",
        "93.0% of 150 cars, at 3.5 m",
        "93.0% of 120 cars, at 9.4 m",
    ):
        assert not is_printed(shown, wrong)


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
            assert is_printed(line, output), f"{line}\n{output}"
