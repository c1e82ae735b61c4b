"""The steps of `cpod demo`."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cpod_ros.boxes import Detections
from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.demo import CFG, INPUT_SIZE, WEIGHTS, street
from cpod_ros.detector.convert import darknet
from cpod_ros.detector.detector import Detector
from cpod_ros.drawing import draw_result
from cpod_ros.errors import CpodError
from cpod_ros.files import write_atomically
from cpod_ros.monitors.live_coverage import LiveCoverage
from cpod_ros.offline.calibrate import calibrate
from cpod_ros.offline.collect import Inputs
from cpod_ros.offline.evaluate import evaluate
from cpod_ros.offline.evaluation.figures import Summary
from cpod_ros.offline.replay import replay
from cpod_ros.offline.replay.recorder import NODE, record
from cpod_ros.progress import progress
from cpod_ros.recordings import cdr
from cpod_ros.recordings.annotation import Annotation
from cpod_ros.recordings.bags.reader import IMAGE_TOPIC, TRUTH_TOPIC, open_bag
from cpod_ros.recordings.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.recordings.images import decode, media
from cpod_ros.recordings.images.video_writer import write_video
from cpod_ros.ros.tools.availability import child_environment, private_network, why_no_ros

FRAMES_PER_DRIVE = 12
CAMERA = f"{IMAGE_TOPIC}/compressed"
VIDEO_SCALE = 2
SCORE_THRESHOLD = 0.25


def write_model(path: Path) -> Path:
    write_atomically(
        path, darknet.convert(CFG, WEIGHTS, street.CLASSES, INPUT_SIZE).SerializeToString()
    )
    return path


def record_drive(path: Path, seed: int, frames: int = FRAMES_PER_DRIVE) -> Path:
    start = FIRST_STAMP + seed * 60 * cdr.NANOSECONDS
    with write_bag(path) as bag:
        for stamp, frame in zip(
            count(start, cdr.NANOSECONDS // street.FPS), street.drive(seed, frames)
        ):
            header = cdr.Header(stamp, "camera")
            bag.labels(
                header, Annotation(Detections.named(frame.xyxy, frame.classes), frame.track_ids)
            )
            bag.attributes(header, {"light": frame.light})
            bag.image(header, media.compress(frame.image))
    return path


class Demo:
    def __init__(self, folder: Path) -> None:
        self._folder, self._no_ros = folder, why_no_ros()
        self._model = write_model(folder / "street.onnx")
        self._margins_path = folder / "margins.yaml"
        self._detector = Detector(self._model, score_threshold=SCORE_THRESHOLD)
        self._received: dict[str, dict[int, Detections]] = {"safety_boxes": {}, "detections": {}}
        self.route = "Playing the held-out drives over DDS to safety_node, in its own process"
        if self._no_ros:
            self.route = f"There is no ROS here ({self._no_ros}), so going through `cpod replay`"

    def record(self, calibration: int, held_out: int) -> None:
        parts = ["calibration"] * calibration + ["held_out"] * held_out
        bags = [
            record_drive(self._folder / part / f"drive_{seed:03d}", seed)
            for seed, part in enumerate(progress(parts, "Recording"))
        ]
        self._calibration, self._held_out = bags[:calibration], bags[calibration:]
        self.frames = held_out * FRAMES_PER_DRIVE

    def calibrate(self) -> Margins:
        print(f"Provider: {self._detector.provider}")
        calibrate(self._calibration, self._detector, inputs=Inputs(cache=False)).save(
            self._margins_path
        )
        self._margins = Margins.load(self._margins_path)
        return self._margins

    def run(self) -> int:
        (self._replay if self._no_ros else self._play)()
        return len(self._received["safety_boxes"])

    def score(self) -> str:
        """Scores the messages that arrived against the labels, and films them."""
        coverage = LiveCoverage(self._margins)
        with write_video(self._folder / "demo.mp4", street.FPS) as film:
            for image, truths, result in self._answers():
                coverage.score(result, truths)
                large = cv2.resize(image, None, fx=VIDEO_SCALE, fy=VIDEO_SCALE)
                scaled = replace(result.detections, xyxy=result.detections.xyxy * VIDEO_SCALE)
                shown = SafetyBoxes(scaled, result.rows, result.xyxy * VIDEO_SCALE, None)
                film.add(draw_result(large, shown, f"Simulated. {self._margins.promise}"))  # type: ignore[arg-type]
        figures = coverage.figures()
        return (
            f"Of {figures['matched_objects']} detected objects, {figures['coverage']} lie inside "
            f"their safety box; recall is {figures['recall']}"
        )

    def evaluate(self) -> Summary:
        evaluation = evaluate(self._held_out, self._detector, self._margins, Inputs(cache=False))
        evaluation.write_plot(self._folder / "miscoverage.png")
        evaluation.write_report(self._folder / "report.html")
        return evaluation.figures

    def _answers(self) -> Iterator[tuple[Any, Detections, SafetyBoxes]]:
        for path in self._held_out:
            with open_bag(path) as bag:
                labels = [bag.boxes(TRUTH_TOPIC, m[2]).boxes for m in bag.messages([TRUTH_TOPIC])]
                for truths, (_, _, data) in zip(labels, bag.messages([CAMERA]), strict=True):
                    header, image = bag.image(CAMERA, data)
                    safety, found = (each.get(header.stamp) for each in self._received.values())
                    if safety is not None and found is not None:
                        result = SafetyBoxes(found, np.arange(len(found)), safety.xyxy, None)
                        yield decode(image).pixels, truths, result

    def _receive(self, topic: str, data: bytes) -> None:
        message = cdr.read_boxes(data)
        self._received[topic][message.header.stamp] = message.boxes

    def _replay(self) -> None:
        output = self._folder / "replayed"
        for path in self._held_out:
            record(replay(path, self._detector, self._margins), self._margins, output)
            with open_bag(output) as bag:
                for topic, _, data in bag.messages([f"{NODE}/{name}" for name in self._received]):
                    self._receive(topic.rpartition("/")[2], data)

    def _play(self) -> None:
        from vision_msgs.msg import Detection2DArray

        from cpod_ros.ros.tools.player import Player, PlayOptions, ros_node

        os.environ.update(private_network())
        with self._node_process(), ros_node("cpod_demo") as (node, executor):
            node.create_subscription(
                Detection2DArray,
                f"{NODE}/detections",
                lambda data: self._receive("detections", data),
                100,
                raw=True,
            )
            options = PlayOptions(lock_step=f"{NODE}/safety_boxes", wait=60)
            Player(node, executor, options, lambda data: self._receive("safety_boxes", data)).play(
                self._held_out
            )

    @contextmanager
    def _node_process(self) -> Iterator[None]:
        command = [sys.executable, "-m", "cpod_ros.ros.safety_node", "--ros-args"]
        for name, path in (("model", self._model), ("margins", self._margins_path)):
            command += ["-p", f"{name}:={json.dumps(str(path), ensure_ascii=False)}"]
        command += ["-r", f"image:={CAMERA}"]
        log = self._folder / "safety_node.log"
        with log.open("w") as file:
            node = subprocess.Popen(command, env=child_environment(), stdout=file, stderr=file)
            try:
                yield
            finally:
                node.terminate()
                if node.wait(30):
                    raise CpodError(f"safety_node failed; see {log}")
