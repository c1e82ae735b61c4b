"""Where a data set keeps its labels and its pictures."""

import configparser
from dataclasses import dataclass
from pathlib import Path

from cpod_ros.core.boxes import Size
from cpod_ros.images.encodings import VIDEO_SUFFIXES
from cpod_ros.labels.files import formats
from cpod_ros.labels.formats.base import FileFormat
from cpod_ros.labels.names import side_file
from cpod_ros.labels.parsing.values import as_id
from cpod_ros.labels.reading import MAX_FRAME
from cpod_ros.support.errors import RecordingError, one_line
from cpod_ros.support.files import MEGABYTE, read_text


@dataclass
class Layout:
    """Where a source keeps its parts, and what it says about itself."""

    labels: Path | None = None
    pictures: Path | None = None  # a folder or a video
    rate: float | None = None
    size: Size | None = None
    length: int = 0


def layout_of(source: Path) -> Layout:
    if not source.exists():
        raise RecordingError(f"{source}: no such file or folder")
    if source.suffix.lower() in VIDEO_SUFFIXES:
        return Layout(pictures=source)
    if source.is_file():
        kitti = source.resolve().parent.parent / "image_02" / source.stem
        return Layout(source, _first(kitti, source.with_name("images")))
    info = side_file(source, "seqinfo.ini")
    if info or (source / "gt" / "gt.txt").is_file():
        layout = _read_seqinfo(info) if info else Layout()
        videos = (p for p in sorted(source.iterdir()) if p.suffix.lower() in VIDEO_SUFFIXES)
        layout.labels = _first(source / "gt" / "gt.txt")
        layout.pictures = _first(layout.pictures or source / "img1", *videos)
        return layout
    if (source / "label_2").is_dir():
        return Layout(source / "label_2", _first(source / "image_2"))
    usual = ("labels.json", "annotations.json", "annotations.xml", "labels.csv", "labels")
    others = (f"labels{each.suffix}" for each in formats(FileFormat))
    labels = _first(*(source / name for name in (*usual, "Annotations", *others)))
    # Pascal VOC keeps masks under the same names as its photos.
    return Layout(labels, _first(source / "JPEGImages", source))


def _first(*paths: Path) -> Path | None:
    return next((path for path in paths if path.exists()), None)


def _read_seqinfo(path: Path) -> Layout:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        # Stripped, since an indented line would continue the one before.
        parser.read_file(map(str.strip, read_text(path, MEGABYTE).splitlines()), path.name)
        entries = {k: v.strip("\"'") for s in parser.sections() for k, v in parser[s].items()}
        width, height, length = (
            int(as_id(entries.get(key)) or 0) for key in ("imwidth", "imheight", "seqlength")
        )
        rate = float(entries.get("framerate", "").replace(",", ".") or 0)
    except (configparser.Error, ValueError) as error:
        raise RecordingError(f"{path}: not a seqinfo.ini: {one_line(error)}") from error
    if not all(0 <= value <= MAX_FRAME for value in (width, height, length, rate)):
        raise RecordingError(f"{path}: a size, length or rate is outside 0 to {MAX_FRAME:,}")
    pictures = path.with_name(Path(entries.get("imdir", "")).name or "img1")
    return Layout(None, pictures, rate, (width, height) if width and height else None, length)
