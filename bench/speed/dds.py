"""Over DDS: latency and freshness, rates, four cameras, video, memory, and margin_node."""

import argparse
import time
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs import msg as sensor
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from bench.helpers import common, usual
from bench.helpers.rig import Link, Rig, open_rig
from cpod_ros.core.boxes import Detections
from cpod_ros.core.fingerprint import RecordedFingerprint
from cpod_ros.dataset.inputs import Inputs
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.detector.convert import darknet
from cpod_ros.detector.detector import Detector
from cpod_ros.images.encodings import CompressedImage
from cpod_ros.images.media import as_raw, compress
from cpod_ros.messages import cdr
from cpod_ros.ros.tools.player import spin_until
from cpod_ros.support.files import write_atomically
from cpod_ros.workflows.calibrate import calibrate
from cpod_ros.workflows.timing import raw_messages, resident_mb
from support.seeded_weights import write_seeded_weights
from support.video_encoder import RATE, encode

ORDINARY = ["-m", "bench.helpers.ordinary_node"]
HD = common.RESOLUTIONS["720p"]
TRIVIAL_CFG = """[net]
[convolutional]
filters=7
size=1
stride=32
activation=linear
[yolo]
anchors=60,60
classes=2
"""


def messages(size: tuple[int, int]) -> list[bytes]:
    return [data for data, _ in raw_messages(common.frames(size), size)]


def margins_file(model: Path, size: tuple[int, int]) -> Path:
    path = common.WORK / f"timing-{model.stem}.yaml"
    common.timing_margins(Detector(model, provider="cpu"), size).save(path)
    return path


def bare_timer(model: Path) -> Any:
    session = usual.bare_session(model, common.THREADS)
    feed = {"images": usual.blob_of(common.frames(common.SIZE, 1)[0])[0]}

    def once(_: Any = None) -> float:
        start = time.perf_counter()
        session.run(None, feed)
        return time.perf_counter() - start

    return once


def percentiles(seconds: Any) -> str:
    return "p50 {:.2f} ms, p99 {:.2f} ms".format(*np.percentile(list(seconds), [50, 99]) * 1e3)


def stream(link: Link, frames: list[bytes], rate: float, seconds: float) -> list[float]:
    link.ages.clear()
    start = time.monotonic()
    for index in range(round(rate * seconds)):
        spin_until(link.executor, lambda: False, start + index / rate - time.monotonic())
        link.send(frames[index % len(frames)])
        link.executor.spin_once(timeout_sec=0)
    spin_until(link.executor, lambda: False, 1.5)
    return list(link.ages.values())


def latency(rig: Rig, flags: Any) -> None:
    model, size = common.model(flags.network), common.RESOLUTIONS[flags.resolution]
    frames, bare = messages(size), bare_timer(model)
    with (
        rig.safety_node("cpod", model, margins_file(model, size)) as ours,
        rig.start("ordinary", [*ORDINARY, model, common.THREADS]) as theirs,
    ):
        turns = {
            "bare session.run": bare,
            "safety_node": ours.round_trip,
            "ordinary node": theirs.round_trip,
        }
        times: dict[str, list[float]] = {name: [] for name in turns}
        for index in range(flags.rounds + 3):
            for name, turn in turns.items():
                time.sleep(0.005)
                times[name].append(turn(frames[index % len(frames)]))
        for name, own in times.items():
            print(f"{name}, publish to receive: {percentiles(own[3:])}", flush=True)
        inference = float(np.median(times["bare session.run"]))
        limit = (1.6 + 1 / 3) * inference * 1e3
        print(f"Camera at {3 / inference:.0f} Hz; 1.6 inferences and a period are {limit:.0f} ms")
        for name, link in (("safety_node", ours), ("ordinary node", theirs)):
            ages = stream(link, frames, 3 / inference, flags.seconds)
            print(f"{name}, age of {len(ages)} results: {percentiles(ages)}", flush=True)


def rate(rig: Rig, flags: Any) -> None:
    cfg, model = common.WORK / "trivial.cfg", common.WORK / "trivial.onnx"
    write_atomically(cfg, TRIVIAL_CFG)
    weights = write_seeded_weights(cfg, cfg.with_suffix(".weights"))
    network = darknet.convert(cfg, weights, ["person", "car"], common.SIZE)
    write_atomically(model, network.SerializeToString())
    # One thread, as with a GPU, where the runtime's own pool has nothing to do.
    with rig.safety_node("trivial", model, margins_file(model, HD), threads=1) as link:
        for hertz in (150, 200):
            ages = stream(link, messages(HD), hertz, flags.seconds)
            print(
                f"Camera at {hertz} Hz: {len(ages) / flags.seconds:.1f} results a second, "
                f"{percentiles(ages)}"
            )


def cameras(rig: Rig, flags: Any) -> None:
    model, frames, names = common.int8_model(), messages(HD), ["front", "left", "right", "rear"]
    with rig.safety_node("four", model, margins_file(model, HD), cameras=names) as first:
        others = (
            Link(rig.node, rig.executor, f"four/{n}", Image, first.process) for n in names[1:]
        )
        links = [first, *others]
        alone = [first.round_trip(frames[index % len(frames)]) for index in range(50)]
        print(f"One camera, publish to receive: {percentiles(alone)}")
        for hertz in (2, 10):
            start = time.monotonic()
            for index in range(round(hertz * flags.seconds) * len(links)):
                due = start + index / hertz / len(links)  # the cameras are not in step
                spin_until(rig.executor, lambda: False, due - time.monotonic())
                links[index % len(links)].send(frames[index % len(frames)])
            spin_until(rig.executor, lambda: False, 1.5)
            for name, link in zip(names, links, strict=True):
                ages, link.ages = list(link.ages.values()), {}
                results = f"{len(ages) / flags.seconds:.1f} results a second"
                print(f"Four at {hertz} Hz, {name}: {results}, {percentiles(ages)}", flush=True)
        print(f"Resident: {resident_mb(first.process.pid):.0f} MB")


def video(rig: Rig, flags: Any) -> None:
    model, size = common.int8_model(), common.RESOLUTIONS["1080p"]
    images, header = list(islice(common.street_video(), 4 * RATE)), cdr.Header(0, "camera")
    packets = encode(images, "h264", RATE, more=":bitrate=8000")
    kinds = {
        "h264": (sensor.CompressedImage, [CompressedImage("h264", data) for _, data in packets]),
        "jpeg": (sensor.CompressedImage, [compress(image) for image in images]),
        "raw": (Image, [as_raw(image) for image in images[:10]]),
    }
    frames = {
        name: [cdr.write_image(header, each) for each in own] for name, (_, own) in kinds.items()
    }
    with ExitStack() as nodes:
        links = {
            name: nodes.enter_context(
                rig.safety_node(name, model, margins_file(model, size), kind=kind)
            )
            for name, (kind, _) in kinds.items()
        }
        times: dict[str, list[float]] = {name: [] for name in links}
        for index in range(len(packets)):
            for name, link in links.items():
                time.sleep(0.005)
                times[name].append(link.round_trip(frames[name][index % len(frames[name])]))
        for name, own in times.items():
            print(f"1080p {name}, publish to receive: {percentiles(own[3:])}", flush=True)
        for name in ("h264", "jpeg"):
            ages = stream(links[name], frames[name], RATE, flags.seconds)
            results = f"{len(ages) / flags.seconds:.1f} results a second"
            print(f"1080p {name} at {RATE} Hz: {results}, {percentiles(ages)}", flush=True)


def memory(rig: Rig, flags: Any) -> None:
    model, frames = common.model(), messages(HD)
    with rig.safety_node("cpod", model, margins_file(model, HD)) as link:
        for index in range(1, flags.frames + 1):
            link.round_trip(frames[index % len(frames)])
            if index == 100 or index % (flags.frames // 5) == 0:
                print(f"After {index} frames: {resident_mb(link.process.pid):.1f} MB", flush=True)


def margin_node(rig: Rig, flags: Any) -> None:
    path, detector = (
        common.WORK / "kitti.yaml",
        RecordedFingerprint(name="rrc", score_threshold=0.5),
    )
    inputs = Inputs(Topics(detections="/detections"))
    calibrate(common.kitti(range(21)), detector, ["car"], inputs=inputs).save(path)
    corners = np.random.default_rng(0).uniform(0, 300, (20, 2))
    boxes = Detections.named(np.hstack([corners, corners + 60]), ["car"] * 20, [0.9] * 20)
    message = cdr.write_boxes(cdr.BoxMessage(cdr.Header(0, "camera"), boxes, [""] * 20))
    program = ["-m", "cpod_ros.ros.margin_node"]
    with rig.start("margins", program, Detection2DArray, margins=path, detector="rrc") as link:
        direct = rig.echo("direct")
        times: dict[Link, list[float]] = {link: [], direct: []}
        for _ in range(1000):
            for route, own in times.items():
                time.sleep(0.004)
                own.append(route.round_trip(message))
    print(f"20 boxes through margin_node, publish to receive: {percentiles(times[link])}")
    print(f"Without it: {percentiles(times[direct])}")
    print(f"It adds {(np.median(times[link]) - np.median(times[direct])) * 1e3:.2f} ms at p50")


def main() -> None:
    parts = {part.__name__: part for part in (latency, rate, cameras, video, memory, margin_node)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--network", default="yolov3-tiny")
    parser.add_argument("--resolution", default="720p", choices=common.RESOLUTIONS)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--frames", type=int, default=10_000)
    flags = parser.parse_args()
    with open_rig() as rig:
        for part in flags.parts:
            parts[part](rig, flags)


if __name__ == "__main__":
    main()
