"""From a decoded frame to boxes, beside other ways to run the same network, interleaved."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from bench.helpers import common, usual
from cpod_ros.detector.detector import Detector
from cpod_ros.step.from_images import ImagePipeline

PAUSE_S = 0.005  # lets the last contestant's threads fall asleep


def product(detector: Detector, size: tuple[int, int]) -> Callable[[Any], Any]:
    pipeline = ImagePipeline(detector, common.timing_margins(detector, size))
    return lambda image: pipeline.margins.apply(pipeline.detector(image))


def race(contestants: dict[str, Callable[[Any], Any]], images: list[Any], rounds: int) -> None:
    times: dict[str, list[float]] = {name: [] for name in contestants}
    rng = np.random.default_rng(0)
    for index in range(-2, rounds):
        for name in rng.permutation(list(contestants)).tolist():
            time.sleep(PAUSE_S)
            start = time.perf_counter()
            contestants[name](images[index % len(images)])
            times[name] += [(time.perf_counter() - start) * 1e3] * (index >= 0)
    for name, own in times.items():
        p50, p99 = np.percentile(own, [50, 99])
        faster, slower = (
            np.median(times["OpenCV DNN"]) / p50,
            p50 / np.median(times["bare session.run"]),
        )
        print(
            f"  {name:<20} p50 {p50:7.1f} ms  p99 {p99:7.1f} ms  "
            f"{faster:.2f}x OpenCV's speed  {slower:.3f}x bare",
            flush=True,
        )


def replay_race(model: Path) -> None:
    """From start to exit. OpenCV's time for the frames alone is taken before and after it."""
    bag, margins = common.bdd("calibration"), common.WORK / "timing-replay.yaml"
    common.timing_margins(Detector(model, provider="cpu"), common.RESOLUTIONS["720p"]).save(margins)
    files = sorted((common.DATA / "data" / "bdd100k" / "calibration" / "images").iterdir())
    detect = usual.opencv_detector(
        common.DARKNET / "yolov3-tiny.cfg", common.weights("yolov3-tiny")
    )
    detect(cv2.imread(str(files[0])))
    flags = ["--model", model, "--margins", margins, "--provider", "cpu"]
    command = [
        Path(sys.executable).with_name("cpod"),
        "replay",
        bag,
        *flags,
        "-o",
        common.WORK / "replayed",
    ]

    def seconds(work: Callable[[], Any]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    def opencv(first: int) -> float:
        return seconds(lambda: [detect(cv2.imread(str(file))) for file in files[first::10]])

    before = opencv(0)
    ours = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    theirs = 5 * (before + opencv(5))
    print(f"cpod replay of {len(files)} JPEG frames with {model.name}: {ours:.1f} s, ", end="")
    print(f"{theirs / ours:.2f}x OpenCV's speed", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", nargs="+", default=["yolov3-tiny", "yolov3"])
    parser.add_argument("--resolutions", nargs="+", default=list(common.RESOLUTIONS))
    parser.add_argument("--also", nargs="+", type=Path, default=[], help="more models to time")
    parser.add_argument("--replay", action="store_true", help="time `cpod replay` instead")
    flags = parser.parse_args()
    cv2.setNumThreads(common.THREADS)
    if flags.replay:
        for model in (common.int8_model(), *flags.also):
            replay_race(model)
        return
    for name in flags.networks:
        model, is_tiny = common.model(name), name == "yolov3-tiny"
        session = usual.bare_session(model, common.THREADS)
        feed = {"images": usual.blob_of(common.frames(common.SIZE, 1)[0])[0]}
        peers = {
            "OpenCV DNN": usual.opencv_detector(
                common.DARKNET / f"{name}.cfg", common.weights(name)
            ),
            "ordinary": usual.runtime_detector(session),
            "bare session.run": lambda _, session=session, feed=feed: session.run(None, feed),
        }
        if find_spec("openvino"):
            detect, precision = usual.openvino_detector(model, session, common.THREADS)
            peers[f"OpenVINO {precision}"] = detect
        else:
            print("OpenVINO is left out: pip install openvino")
        ours = {"cpod fp32": model, "cpod int8": common.int8_model(name)}
        ours |= {path.name: path for path in flags.also}
        if is_tiny:
            ours["cpod int8, 2 classes"] = common.int8_model(name, ("person", "car"))
        detectors = {title: Detector(path, provider="cpu") for title, path in ours.items()}
        for resolution in flags.resolutions:
            size = common.RESOLUTIONS[resolution]
            print(f"{name}, {resolution}, {common.THREADS} threads")
            products = {title: product(detector, size) for title, detector in detectors.items()}
            race(products | peers, common.frames(size), 60 if is_tiny else 5)


if __name__ == "__main__":
    main()
