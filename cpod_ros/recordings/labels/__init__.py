"""Label files of any supported format, recognised by their content."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cpod_ros.errors import RecordingError
from cpod_ros.files import natural_order
from cpod_ros.recordings.annotation import Annotation
from cpod_ros.recordings.labels import (
    bdd100k,
    coco,
    label_studio,
    plain_csv,
    sequences,
    text_folders,
    xml_formats,
)
from cpod_ros.recordings.labels.documents import read_json
from cpod_ros.recordings.labels.table import read_table

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm")


@dataclass(frozen=True)
class LabelSet:
    """Frames by the key of their image's name, or, in MOT and KITTI tracking, by number."""

    path: Path
    named: dict[str, Annotation]
    numbered: dict[int, Annotation]
    first_number: int = 0  # what the format calls the first frame


def key_of(name: str) -> str:
    """An image's name without folder, suffix or letter case."""
    path = PurePosixPath(name.strip().replace("\\", "/").casefold())
    return path.stem if path.suffix in (*IMAGE_SUFFIXES, ".txt", ".xml") else path.name


def read_labels(path: Path) -> LabelSet:
    if not path.exists():
        raise RecordingError(f"{path}: no such file or folder")
    if (path / "gt" / "gt.txt").is_file():
        path = path / "gt" / "gt.txt"
    if path.is_dir():
        frames = _read_folder(path)
    elif path.suffix.lower() == ".json":
        frames = _read_json(path)
    elif path.suffix.lower() == ".xml":
        frames = xml_formats.read(path)
    else:
        table = read_table(path)
        if not table.rows:
            raise RecordingError(f"{path}: has no labels")
        first = table.rows[0]
        is_kitti = len(first.cells) >= sequences.KITTI_COLUMNS + 2
        if first.is_number(0) and is_kitti:
            return LabelSet(path, {}, sequences.read_kitti_tracking(path))
        if not plain_csv.has_header(table) and first.is_number(1):
            return LabelSet(path, {}, sequences.read_mot(path), first_number=1)
        frames = plain_csv.read(table, path)
    named: dict[str, Annotation] = {}
    for name, annotation in frames:
        if named.setdefault(key_of(name), annotation) is not annotation:
            raise RecordingError(f"{path}: labels two images by the name {key_of(name)}")
    if not named:
        raise RecordingError(f"{path}: has no labels")
    return LabelSet(path, named, {})


def _read_json(path: Path) -> list[tuple[str, Annotation]]:
    data = read_json(path)
    first = data[0] if isinstance(data, list) and data else data
    keys = {key.strip().lower() for key in first} if isinstance(first, dict) else set()
    if "images" in keys:
        return coco.read(data, path)
    if "data" in keys:
        return label_studio.read(data, path)
    if keys & {"name", "frames"}:
        return bdd100k.read(data, path)
    raise RecordingError(f"{path}: has no labels in COCO, BDD100K or Label Studio (JSON) format")


def _read_folder(folder: Path) -> list[tuple[str, Annotation]]:
    files = natural_order(f for f in folder.rglob("*") if not f.name.startswith("."))
    if xml := [file for file in files if file.suffix.lower() == ".xml"]:
        return [frame for file in xml for frame in xml_formats.read(file)]
    text = [file for file in files if file.suffix.lower() == ".txt"]
    if not text:
        raise RecordingError(
            f"{folder}: has no VOC, YOLO or KITTI files; name the label file itself"
        )
    return text_folders.read(folder, text)
