"""Pair a data set's pictures with its labels, and count what finds no partner."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path

from cpod_ros.core.boxes import Size
from cpod_ros.images import media
from cpod_ros.images.encodings import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from cpod_ros.images.media import NamedImage
from cpod_ros.images.orientation import UPRIGHT, read_orientation
from cpod_ros.labels.annotation import Annotation
from cpod_ros.labels.names import NameIndex, key_of
from cpod_ros.labels.reading import MAX_FRAME, LabelSet
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.ledger import Ledger

UNREADABLE = (".heic", ".heif", ".avif", ".gif", ".jfif", ".jp2", ".jxl", ".dng", ".pgm", ".exr")
NUMBERED_NAME = re.compile(r"(\D*)(\d+)")
UNLABELLED = "images that the labels do not mention, which count as unlabelled"


@dataclass(frozen=True)
class ImportedFrame:
    shot: NamedImage | None = None
    orientation: int = UPRIGHT
    labels: Annotation | None = None


@dataclass(frozen=True)
class Pictures:
    """Image files, a video, or neither."""

    path: Path | None
    files: list[Path]
    raw: bool

    @classmethod
    def find(cls, path: Path | None, raw: bool, ledger: Ledger) -> "Pictures":
        if path and not path.exists():
            raise RecordingError(f"{path}: no such file or folder")
        if not path or not path.is_dir():
            return cls(path, [], raw)
        files = media.image_files(path)
        for other in sorted(set(path.rglob("*")).difference(files)):
            if other.suffix.lower() in IMAGE_SUFFIXES and not other.is_dir():
                ledger.leave_out("hidden files", other.relative_to(path))
            elif other.suffix.lower() in (*UNREADABLE, *VIDEO_SUFFIXES):
                ledger.leave_out("videos and images of other types", other.relative_to(path))
        return cls(path, files, raw)

    @property
    def video(self) -> Path | None:
        return self.path if self.path and self.path.is_file() else None

    @property
    def keys(self) -> list[str]:
        return [key_of(file.name) for file in self.files]

    @cached_property
    def size(self) -> Size | None:
        """Of the first image file."""
        return media.read_image_file(self.files[0], False).size if self.files else None

    def frames(self) -> Iterator[ImportedFrame]:
        if self.video:
            yield from map(ImportedFrame, media.read_video(self.video, self.raw))
        for file in self.files:
            yield ImportedFrame(media.read_image_file(file, self.raw), read_orientation(file))


def named_frames(pictures: Pictures, labels: LabelSet, ledger: Ledger) -> Iterator[ImportedFrame]:
    if pictures.path is None:
        raise RecordingError(f"{labels.path}: these labels need their images; give --images")
    keys = pictures.keys
    matches = NameIndex(labels.path, labels.named).match(dict.fromkeys(keys))
    for key, images in Counter(matches[key] for key in keys if key in matches).items():
        if images > 1:
            raise RecordingError(
                f"{pictures.path}: has several images named {key}, or copies of it"
            )
    missing = dict(labels.named)
    for frame in pictures.frames():
        name = frame.shot.name if frame.shot else ""
        annotation = missing.pop(matches.get(key_of(name), key_of(name)), None)
        ledger.note(UNLABELLED, name, annotation is None)
        yield replace(frame, labels=annotation)
    if len(missing) == len(labels.named):
        raise RecordingError(
            f"{labels.path}: all {len(missing)} labelled images are not in {pictures.path}, "
            f"such as {next(iter(missing))}"
        )
    for key, annotation in missing.items():
        ledger.leave_out(f"labelled images that are not in {pictures.path}", key)
        ledger.leave_out("their boxes", key, len(annotation.boxes))


def numbered_frames(
    pictures: Pictures, labels: LabelSet | None, length: int, ledger: Ledger
) -> Iterator[ImportedFrame]:
    """`length` frames, or more if there are more pictures."""
    first = labels.first_number if labels else 1
    timeline = labels.timeline_of(length) if labels else None
    present = _numbers_in_names(pictures.files, first, length)
    if present:
        pictures = replace(pictures, files=[present[number] for number in sorted(present)])
    elif labels and 0 < len(pictures.files) < length:
        raise RecordingError(
            f"{labels.path}: is about {length} frames, but {pictures.path} has only "
            f"{len(pictures.files)} images, whose names do not say which frames they are"
        )
    shots, last, taken = pictures.frames(), max(present, default=0), 0
    ends_with_pictures = timeline and timeline.is_by_time and pictures.video
    for number in count():
        frame = next(shots, None) if not present or number in present else None
        if frame is None and (ends_with_pictures or number >= max(length, last)):
            break
        taken += frame is not None
        place, is_labelled = f"frame {number + first}", timeline and number in timeline
        if frame is None and (pictures.files or pictures.video):
            ledger.note("frames without a picture", place)
        frame = frame or ImportedFrame()
        if labels and is_labelled:
            frame = replace(frame, labels=labels.numbered.get(number) or Annotation.empty())
        elif labels and number >= length:
            ledger.note("frames after the last label, which count as unlabelled", place)
        yield frame
    if labels and timeline and pictures.video:
        timeline.check_length(taken, labels.path, pictures.video)


def _numbers_in_names(files: list[Path], first: int, length: int) -> dict[int, Path]:
    """An image named 000007 is that frame, even if others are missing. Empty: go by order."""
    parts = [found for file in files if (found := NUMBERED_NAME.fullmatch(file.stem))]
    prefixes = {found[1].lower() for found in parts}
    # A camera's own numbers, as in IMG_0007, are no frame's.
    if len(parts) < len(files) or prefixes not in ({""}, {"frame"}, {"frame_"}):
        return {}
    named = {int(found[2]) - first: file for found, file in zip(parts, files, strict=True)}
    if len(named) < len(files):
        return {}
    lowest, highest = min(named), max(named)
    # A tool that extracted every frame may count from another number than the labels do.
    is_whole_video = lowest + first <= 1 and highest - lowest + 1 == len(files) >= length
    return named if 0 <= lowest < length and highest <= MAX_FRAME and not is_whole_video else {}
