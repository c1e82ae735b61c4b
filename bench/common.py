"""The real data and weights that the benchmarks share. docs/benchmarks.md gives their layout."""

import os
from pathlib import Path

from cpod_ros.detector import darknet
from cpod_ros.detector.detector import Detector
from cpod_ros.files import cache_folder, read_names, write_atomically
from cpod_ros.offline.collect import Inputs, collect
from cpod_ros.offline.dataset import Dataset, build_dataset
from cpod_ros.offline.importing import ImportOptions, import_dataset
from cpod_ros.offline.pairing import Topics

DATA = Path(os.environ.get("CPOD_DATA", Path(__file__).resolve().parents[2] / "shared"))
DARKNET = DATA / "models" / "darknet"
WORK = cache_folder() / "bench"
SIZE = (640, 352)


def model(name: str = "yolov3-tiny", weights: Path | None = None) -> Path:
    path = WORK / f"{name}.onnx"
    if not path.exists():
        cfg, names = DARKNET / f"{name}.cfg", read_names(DARKNET / "coco.names")
        converted = darknet.convert(cfg, weights or cfg.with_suffix(".weights"), names, SIZE)
        write_atomically(path, converted.SerializeToString())
    return path


def bag(name: str, source: Path, options: ImportOptions | None = None) -> Path:
    if not (WORK / name).exists():
        import_dataset(source, WORK / name, options or ImportOptions())
    return WORK / name


def bdd(part: str) -> Path:
    return bag(f"bdd100k-{part}", DATA / "data" / "bdd100k" / part)


def kitti(drives: range) -> list[Path]:
    root = DATA / "data" / "kitti"
    return [
        bag(
            f"kitti-{drive:04d}",
            root / "label_02" / f"{drive:04d}.txt",
            ImportOptions(
                detections=[root / "det_2d_rrc" / "Car" / f"{drive:04d}.txt"], with_images=False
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


def dataset(bags: list[Path], detector: Detector | None, classes: list[str]) -> Dataset:
    inputs = Inputs() if detector else Inputs(Topics(detections="/detections"))
    return build_dataset(collect(bags, detector, inputs), classes, {}, {}, 0.5)
