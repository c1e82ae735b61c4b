"""`cpod import`: a data set, a video or a folder of images becomes a bag."""

import configparser
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cpod_ros.boxes import Detections, Size
from cpod_ros.classes import canonical
from cpod_ros.errors import RecordingError, one_line
from cpod_ros.files import MEGABYTE, read_text, refuse_overwrite
from cpod_ros.offline import media
from cpod_ros.offline.media import Shot
from cpod_ros.progress import progress
from cpod_ros.recordings.annotation import IMAGE_NAME, PHOTOS, SEQUENCE, SOURCE_KIND, Annotation
from cpod_ros.recordings.bag import DETECTIONS_TOPIC
from cpod_ros.recordings.cdr import NANOSECONDS, BoxMessage, Header
from cpod_ros.recordings.labels import LabelSet, key_of, read_labels
from cpod_ros.recordings.labels.sequences import MAX_FRAME, read_detections
from cpod_ros.recordings.writer import FIRST_STAMP, write_bag

log = logging.getLogger(__name__)

DEFAULT_RATE = 10.0
FRAME_ID = "camera"


@dataclass(frozen=True)
class ImportOptions:
    labels: Path | None = None
    detections: Sequence[Path] = ()
    detection_class: str | None = None
    images: Path | None = None
    with_images: bool = True
    raw: bool = False
    rate: float | None = None
    image_size: Size | None = None


@dataclass
class Layout:
    """Where a source keeps its parts, and what it says about itself."""

    labels: Path | None = None
    pictures: Path | None = None  # a folder or a video
    rate: float | None = None
    size: Size | None = None
    length: int = 0


def import_dataset(source: Path, output: Path, options: ImportOptions) -> Counter[str]:
    """Returns how many frames, images and boxes of each class were written."""
    refuse_overwrite(output, source, options.labels, options.images, *options.detections)
    layout = _layout_of(source)
    label_path, pictures = options.labels or layout.labels, options.images or layout.pictures
    labels = read_labels(label_path) if label_path else None
    detections = [_read_detections(path, labels, options) for path in options.detections]
    pictures = pictures if options.with_images else None
    if pictures and not pictures.exists():
        raise RecordingError(f"{pictures}: no such file or folder")
    is_video = pictures is not None and pictures.is_file()
    recorded_rate = media.video_rate(pictures) if pictures and is_video else None
    period = NANOSECONDS / (options.rate or layout.rate or recorded_rate or DEFAULT_RATE)
    numbers = [n + 1 for frames in (*detections, labels.numbered if labels else {}) for n in frames]
    length = max(layout.length, *numbers, 0)

    counts, size = Counter[str](), options.image_size or layout.size
    with write_bag(output) as bag:
        frames = _frames(pictures, labels, length, options.raw)
        for number, (shot, annotation) in enumerate(progress(frames, "Importing", length or None)):
            header = Header(FIRST_STAMP + round(number * period), FRAME_ID)
            counts["frames"] += 1
            attributes = dict(annotation.attributes) if annotation else {}
            if not number:
                attributes[SOURCE_KIND] = SEQUENCE if is_video or length else PHOTOS
            if shot:
                bag.image(header, shot.image)
                attributes[IMAGE_NAME] = shot.name
                counts["images"] += 1
            elif size and not number:
                bag.resolution(header, size)
            if labels and annotation:
                place = f"{labels.path}, {shot.name if shot else number}"
                bag.labels(header, annotation.in_pixels(shot.size if shot else size, place))
                counts.update(
                    ["labelled frames", *(f"{c} labels" for c in annotation.boxes.classes)]
                )
            if detections:
                boxes = _joined([frames[number].boxes for frames in detections if number in frames])
                bag.boxes(DETECTIONS_TOPIC, BoxMessage(header, boxes, [""] * len(boxes)))
                counts["detections"] += len(boxes)
            bag.attributes(header, attributes)
        if not counts["frames"]:
            raise RecordingError(f"{source}: has no images, video or labels")
    return counts


def _layout_of(source: Path) -> Layout:
    if not source.exists():
        raise RecordingError(f"{source}: no such file or folder")
    if source.suffix.lower() in media.VIDEO_SUFFIXES:
        return Layout(pictures=source)
    if source.is_file():
        kitti = source.resolve().parent.parent / "image_02" / source.stem
        return Layout(source, _first(kitti, source.with_name("images")))
    info = source / "seqinfo.ini"
    if info.is_file() or (source / "gt" / "gt.txt").is_file():
        layout = _read_seqinfo(info) if info.is_file() else Layout()
        videos = (p for p in sorted(source.iterdir()) if p.suffix.lower() in media.VIDEO_SUFFIXES)
        layout.labels = _first(source / "gt" / "gt.txt")
        layout.pictures = _first(layout.pictures or source / "img1", *videos)
        return layout
    usual = ("labels.json", "annotations.json", "annotations.xml", "labels.csv", "labels")
    return Layout(_first(*(source / name for name in (*usual, "Annotations"))), source)


def _first(*paths: Path) -> Path | None:
    return next((path for path in paths if path.exists()), None)


def _read_seqinfo(path: Path) -> Layout:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(read_text(path, MEGABYTE))
        entries = {key: value for s in parser.sections() for key, value in parser[s].items()}
        width, height, length = (
            int(entries.get(k, 0)) for k in ("imwidth", "imheight", "seqlength")
        )
        rate = float(entries.get("framerate", "0").replace(",", "."))
    except (configparser.Error, ValueError) as error:
        raise RecordingError(f"{path}: not a seqinfo.ini: {one_line(error)}") from error
    if not all(0 <= value <= MAX_FRAME for value in (width, height, length, rate)):
        raise RecordingError(f"{path}: a size, length or rate is outside 0 to {MAX_FRAME:,}")
    pictures = path.with_name(Path(entries.get("imdir", "")).name or "img1")
    return Layout(None, pictures, rate, (width, height) if width and height else None, length)


def _read_detections(
    path: Path, labels: LabelSet | None, options: ImportOptions
) -> dict[int, Annotation]:
    if labels and labels.named:
        raise RecordingError(f"{path}: --detections needs frames by number, as in MOT and KITTI")
    first = labels.first_number if labels else 1
    known = (
        {name for frame in labels.numbered.values() for name in frame.boxes.names}
        if labels
        else set()
    )
    return read_detections(path, partial(_class_of, path, first, known, options), first)


def _class_of(path: Path, first: int, known: set[str], options: ImportOptions) -> str:
    """For rows that name no class. KITTI's are kept in a folder a class; MOT's are persons."""
    folder = canonical(path.absolute().parent.name)
    if options.detection_class or folder in known | {"car", "person", "cyclist"}:
        return options.detection_class or folder
    if first == 1:
        return "person"
    raise RecordingError(f"{path}: its rows name no class; give --detection-class")


def _frames(
    pictures: Path | None, labels: LabelSet | None, length: int, raw: bool
) -> Iterator[tuple[Shot | None, Annotation | None]]:
    files = media.image_files(pictures) if pictures and pictures.is_dir() else []
    shots: Iterator[Shot] = (media.read_image_file(file, raw) for file in files)
    if pictures and pictures.is_file():
        shots = media.read_video(pictures, raw)
    if labels and labels.named:
        yield from _named_frames(pictures, files, shots, labels)
        return
    # An image named 000007 is that frame, even if others are missing.
    first = labels.first_number if labels else 0
    numbers = [int(file.stem) - first for file in files if file.stem.isdecimal()]
    by_name = (
        labels and 0 < len(files) == len(set(numbers)) and 0 <= numbers[0] <= numbers[-1] < length
    )
    present, number = set(numbers), 0
    while True:
        shot = next(shots, None) if not by_name or number in present else None
        if shot is None and number >= length:
            break
        # Within a sequence a frame without rows is empty; past its end it is unlabelled.
        is_labelled = labels is not None and number < length
        yield (
            shot,
            labels.numbered.get(number, Annotation.empty()) if labels and is_labelled else None,
        )
        number += 1
    if 0 < len(files) < length:
        log.warning("%s: has images for %d of %d frames", pictures, len(files), length)


def _named_frames(
    pictures: Path | None, files: list[Path], shots: Iterator[Shot], labels: LabelSet
) -> Iterator[tuple[Shot, Annotation | None]]:
    if pictures is None:
        raise RecordingError(f"{labels.path}: these labels need their images; give --images")
    keys = Counter(key_of(file.name) for file in files)
    if repeated := [key for key, count in keys.items() if count > 1 and key in labels.named]:
        raise RecordingError(f"{pictures}: has several images named {repeated[0]}")
    missing, unlabelled = dict(labels.named), 0
    for shot in shots:
        annotation = missing.pop(key_of(shot.name), None)
        unlabelled += annotation is None
        yield shot, annotation
    if missing:
        cause = (
            f"{len(missing)} labelled images are not in {pictures}, such as {next(iter(missing))}"
        )
        if len(missing) == len(labels.named):
            raise RecordingError(f"{labels.path}: all {cause}")
        log.warning("%s: %s", labels.path, cause)
    if unlabelled:
        log.warning(
            "%s: %d images have no entry, so they count as unlabelled", labels.path, unlabelled
        )


def _joined(parts: list[Detections]) -> Detections:
    xyxy = np.concatenate([np.empty((0, 4)), *(part.xyxy for part in parts)])
    score = np.concatenate([np.empty(0), *(part.score for part in parts)])
    return Detections.named(xyxy, [name for part in parts for name in part.classes], score)
