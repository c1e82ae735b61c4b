"""The steps of `cpod demo`."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cpod_ros.conformal.options import Options
from cpod_ros.core.camera import Camera
from cpod_ros.dataset.inputs import Inputs
from cpod_ros.demo.closed_loop import Moment, NodesInProcess
from cpod_ros.demo.constants import CAMERA
from cpod_ros.demo.film import film_journey
from cpod_ros.demo.recording import record_journey, write_model
from cpod_ros.demo.vehicle import PARAMETERS
from cpod_ros.detector.detector import Detector
from cpod_ros.evaluation.figures import Summary
from cpod_ros.margins.margins import Margins
from cpod_ros.ros.availability import child_environment, private_network
from cpod_ros.support.errors import CpodError
from cpod_ros.support.files import keep_foreign, write_atomically
from cpod_ros.support.progress import progress
from cpod_ros.workflows.calibrate import calibrate
from cpod_ros.workflows.evaluate import evaluate

OPTIONS = Options(horizon_ms=200, memory_ms=200)
NODES_START_S = 90.0


class Demo:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._model, self._margins = folder / "street.onnx", folder / "margins.yaml"
        self._parameters = folder / "vehicle.yaml"
        for name in ("street.onnx", "margins.yaml", "vehicle.yaml", "report.html"):
            keep_foreign(folder / name, "another -o")

    def record(self, calibration: int, held_out: int) -> None:
        """Writes all that a user would bring: a model, bags, and the vehicle's parameters."""
        write_model(self._model)
        write_atomically(self._parameters, PARAMETERS.encode())
        parts = ["calibration"] * calibration + ["held_out"] * held_out
        bags = [
            record_journey(self._folder / part / f"drive_{seed:03d}", seed)
            for seed, part in enumerate(progress(parts, "Recording"))
        ]
        self._calibration, self._held_out = bags[:calibration], bags[calibration:]

    def calibrate(self) -> Margins:
        self._detector = Detector(self._model)
        calibrate(
            self._calibration,
            self._detector,
            (),
            OPTIONS,
            Inputs(cache=False),
            camera=Camera(),
        ).save(self._margins)
        return Margins.load(self._margins)

    def evaluate(self) -> Summary:
        margins = Margins.load(self._margins)
        evaluation = evaluate(self._held_out, self._detector, margins, Inputs(cache=False))
        evaluation.write_report(self._folder / "report.html")
        return evaluation.figures

    def drive_without_ros(self, seed: int) -> list[Moment]:
        nodes = NodesInProcess(self._detector, Margins.load(self._margins))
        return film_journey(seed, nodes, self._folder / "demo.mp4")

    def drive_over_dds(self, seed: int) -> list[Moment]:
        from cpod_ros.demo.over_dds import running_nodes

        os.environ.update(private_network())
        detector = ["-r", f"image:={CAMERA}"]
        for name, path in (("model", self._model), ("margins", self._margins)):
            detector += ["-p", f"{name}:={json.dumps(str(path), ensure_ascii=False)}"]
        with ExitStack() as running:
            running.enter_context(self._process("safety_node", detector))
            running.enter_context(self._process("guard_node", []))
            nodes = running.enter_context(running_nodes(NODES_START_S))
            return film_journey(seed, nodes, self._folder / "demo.mp4")

    @contextmanager
    def _process(self, name: str, arguments: list[str]) -> Iterator[None]:
        command = [sys.executable, "-m", f"cpod_ros.ros.{name}", "--ros-args", *arguments]
        command += ["--params-file", str(self._parameters)]
        log = self._folder / f"{name}.log"
        with log.open("w") as file:
            node = subprocess.Popen(command, env=child_environment(), stdout=file, stderr=file)
            try:
                yield
            finally:
                node.terminate()
                if node.wait(30):
                    raise CpodError(f"{name} failed; see {log}")
