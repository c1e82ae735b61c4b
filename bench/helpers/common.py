"""The real data and weights that the benchmarks share. docs/benchmarks.md gives their layout."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2

from bench import ROOT
from cpod_ros import Options
from cpod_ros.core.boxes import Size
from cpod_ros.dataset.collect import Collection, collect
from cpod_ros.dataset.dataset import Dataset, build_dataset
from cpod_ros.dataset.inputs import Inputs
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.dataset.recipe import Recipe
from cpod_ros.dataset.spelling import Spelling
from cpod_ros.detector.convert import darknet
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.model import open_model
from cpod_ros.detector.optimize.cheaper import as_int8, keep_classes
from cpod_ros.margins.margins import Margins
from cpod_ros.support.files import cache_folder, read_names, write_atomically
from cpod_ros.workflows.importing.import_dataset import ImportOptions, import_dataset
from cpod_ros.workflows.optimization import spread_frames
from support.seeded_weights import write_seeded_weights

DATA = Path(os.environ.get("CPOD_DATA", ROOT.parent / "shared"))
DARKNET = DATA / "models" / "darknet"
WORK = cache_folder() / "bench"
SIZE = (640, 352)
THREADS = len(os.sched_getaffinity(0))
RESOLUTIONS = {"720p": (1280, 720), "1080p": (1920, 1080)}


def weights(name: str) -> Path:
    """The real ones where they are at hand, else seeded."""
    for path in (DARKNET / f"{name}.weights", WORK / f"{name}.weights"):
        if path.exists():
            return path
    return write_seeded_weights(DARKNET / f"{name}.cfg", path)


def model(name: str = "yolov3-tiny") -> Path:
    path = WORK / f"{name}.onnx"
    if not path.exists():
        names = read_names(DARKNET / "coco.names")
        converted = darknet.convert(DARKNET / f"{name}.cfg", weights(name), names, SIZE)
        write_atomically(path, converted.SerializeToString())
    return path


def int8_model(name: str = "yolov3-tiny", classes: tuple[str, ...] = ()) -> Path:
    path = WORK / f"{'-'.join([name, 'int8', *classes])}.onnx"
    if not path.exists():
        opened = open_model(model(name))
        opened = keep_classes(opened, classes) if classes else opened
        pictures = spread_frames([bdd("calibration")], None, 32 if "tiny" in name else 4, SIZE)
        write_atomically(path, as_int8(opened, pictures).SerializeToString())
    return path


def timing_margins(detector: Detector, size: Size) -> Margins:
    """The shipped adaptive margins, relabelled for this detector: real work, but no promise."""
    shipped = Margins.load(ROOT / "calibration" / "yolov3-tiny-bdd100k.yaml")
    return Margins(
        shipped.contents.model_copy(
            update={"detector": detector.fingerprint, "resolutions": [size]}
        )
    )


def frames(size: Size, count: int = 20) -> list[Any]:
    files = sorted((DATA / "data" / "bdd100k" / "test" / "images").iterdir())[:count]
    return [cv2.resize(cv2.imread(str(file)), size) for file in files]


def street_video() -> Iterator[Any]:
    """MOT15's ADL-Rundle-6: 525 frames at 1080p and 30 Hz."""
    video = cv2.VideoCapture(str(DATA / "data" / "mot15" / "ADL-Rundle-6" / "video.mp4"))
    while (frame := video.read()[1]) is not None:
        yield frame


def bag(name: str, source: Path, options: ImportOptions | None = None) -> Path:
    if not (WORK / name).exists():
        import_dataset(source, WORK / name, options or ImportOptions())
    return WORK / name


def bdd(part: str) -> Path:
    return bag(f"bdd100k-{part}", DATA / "data" / "bdd100k" / part)


def kitti(drives: range, kind: str = "Car") -> list[Path]:
    root = DATA / "data" / "kitti"
    return [
        bag(
            f"kitti-{kind}-{drive:04d}",
            root / "label_02" / f"{drive:04d}.txt",
            ImportOptions(
                detections=[root / "det_2d_rrc" / kind / f"{drive:04d}.txt"], with_images=False
            ),
        )
        for drive in drives
    ]


def mot15() -> list[Path]:
    return [
        bag(
            f"mot-{f.name}", f, ImportOptions(detections=[f / "det" / "det.txt"], with_images=False)
        )
        for f in sorted((DATA / "data" / "mot15").iterdir())
    ]


def collected(bags: list[Path], detector: Detector | None = None) -> Collection:
    return collect(bags, detector, Inputs(Topics(detections=None if detector else "/detections")))


def dataset(bags: list[Path], detector: Detector | None, classes: list[str]) -> Dataset:
    recipe = Recipe(classes, Spelling({}, {}), Options(), match_iou=0.5, score_threshold=0.5)
    return build_dataset(collected(bags, detector), recipe)
