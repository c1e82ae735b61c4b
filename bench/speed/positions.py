"""Finding positions against reading the clouds; its memory; and what live depth adds to a frame."""

import logging
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.helpers import common
from cpod_ros import Camera, Detector, Inputs, Options, calibrate, import_dataset, replay
from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import deserialize
from cpod_ros.core.transforms import Transforms
from cpod_ros.dataset.collect import pair
from cpod_ros.dataset.positions.locate import locate
from cpod_ros.dataset.positions.surveyor import Wanted
from cpod_ros.demo.recording import record_journey, write_model
from cpod_ros.images.encodings import RawImage
from cpod_ros.ranging.sweeps import cloud_sweep
from cpod_ros.step.depth_feed import DepthFeed
from cpod_ros.workflows.importing.kitti_sensors import CLOUD_TOPIC

DATA = common.DATA / "data"
REAL_FRAMES = 31  # of drive 0001 have sweeps, cropped to the camera's view


def drive(folder: Path, repeats: int, copies: int) -> Path:
    """Those frames over and over. Turned copies of a sweep fill the view all round again."""
    sweeps = folder / "velodyne" / "0001"
    for part in (sweeps, folder / "label_02", folder / "image_02" / "0001"):
        part.mkdir(parents=True)
    (folder / "calib").symlink_to(DATA / "kitti" / "calib")
    text = (DATA / "kitti" / "label_02" / "0001.txt").read_text()
    rows, labels = [line.split() for line in text.splitlines()], []
    for frame in range(repeats * REAL_FRAMES):
        name, real = f"{frame:06d}", f"{frame % REAL_FRAMES:06d}"
        source = DATA / "kitti_lidar" / "tracking"
        image = source / "image_02" / "0001" / f"{real}.jpg"
        (folder / "image_02" / "0001" / f"{name}.jpg").symlink_to(image)
        if frame < REAL_FRAMES:
            points = np.load(source / "velodyne" / "0001" / f"{real}.npz")["points"]
            turns = np.linspace(np.pi / 2, 3 * np.pi / 2, copies - 1)
            plan = np.outer(np.exp(1j * np.append(0, turns)), points[:, 0] + 1j * points[:, 1])
            whole = [plan.real.ravel(), plan.imag.ravel(), np.tile(points[:, 2:], (copies, 1))]
            np.column_stack(whole).astype("<f4").tofile(sweeps / f"{name}.bin")
        else:
            (sweeps / f"{name}.bin").symlink_to(f"{real}.bin")
        labels += [[str(frame), *r[1:10], *["-1"] * 7] for r in rows if int(r[0]) == int(real)]
    (folder / "label_02" / "0001.txt").write_text("\n".join(map(" ".join, labels)))
    import_dataset(folder / "label_02" / "0001.txt", folder / "bag")
    return folder / "bag"


def best_of(work, runs: int = 5) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def offline(bag: Path) -> None:
    paired = pair([bag], Inputs(), False, 0)
    frames = len(paired.frames)

    def read() -> None:
        with open_bag(bag) as opened:
            for _, data in opened.read(CLOUD_TOPIC):
                cloud_sweep(deserialize(opened, CLOUD_TOPIC, data))

    def find() -> None:
        locate(paired.recordings, paired.places, Wanted(Camera()), print)

    reading, finding = best_of(read), best_of(find)
    tracemalloc.start()
    find()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(
        f"{frames} frames: reading {reading / frames * 1e3:.2f} ms a cloud, positions with that "
        f"reading {finding / frames * 1e3:.2f} ms: {finding / reading:.2f} times; "
        f"peak {peak / 2**20:.1f} MB"
    )


def live(folder: Path) -> None:
    """The street's frames, each with a depth image of 640x360 that is full of readings."""
    detector = Detector(write_model(folder / "street.onnx"))
    bags = [record_journey(folder / f"drive_{seed}", seed) for seed in range(40)]
    options = Options(horizon_ms=200, score="multiplicative")
    margins = calibrate(bags, detector, (), options, Inputs(drift=False), camera=Camera())
    model, feed, added, boxes = margins.contents.ground, DepthFeed(Transforms()), [], []
    rng = np.random.default_rng(0)
    for answer in (frame.answer for bag in bags[:20] for frame in replay(bag, detector, margins)):
        plain = replace(answer.view, depth=None)
        pixels = rng.integers(3000, 4000, (360, 640)).astype("<u2")
        image = RawImage(640, 360, "16UC1", False, 1280, pixels.tobytes())
        feed.take(answer.header, image)

        def with_depth(answer=answer, plain=plain) -> None:
            points = feed.points(
                answer.header, answer.boxes.detections, plain, False, model.live_depth
            )
            model.apply(answer.boxes, margins, replace(plain, depth=points))

        without = best_of(lambda a=answer, view=plain: model.apply(a.boxes, margins, view), 3)
        added.append(best_of(with_depth, 3) - without)
        boxes.append(len(answer.boxes))
    p50, p99 = np.percentile(added, [50, 99]) * 1e3
    decoding = best_of(lambda: feed.take(answer.header, image)) * 1e3
    print(
        f"Live depth adds {p50:.2f} ms at p50 and {p99:.2f} at p99, for {np.mean(boxes):.1f} boxes"
    )
    print(f"Reading a depth image, on its own thread: {decoding:.2f} ms")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        for title, repeats, copies in (("Cropped", 8, 1), ("Whole", 4, 6), ("Whole", 16, 6)):
            print(f"{title} sweeps,", end=" ")
            offline(drive(Path(scratch, f"{title}_{repeats}"), repeats, copies))
        live(Path(scratch))
