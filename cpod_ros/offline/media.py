"""Frames from image files and from video."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2

from cpod_ros.boxes import Pixels, Size
from cpod_ros.errors import FrameError, RecordingError
from cpod_ros.files import MEGABYTE, natural_order, read_bytes, staged
from cpod_ros.picture import check_size
from cpod_ros.recordings.images import CompressedImage, RawImage, decode, peek
from cpod_ros.recordings.labels import IMAGE_SUFFIXES

VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg")
MAX_IMAGE_BYTES = 256 * MEGABYTE


@dataclass(frozen=True)
class Shot:
    name: str
    image: CompressedImage | RawImage
    size: Size


def image_files(folder: Path) -> list[Path]:
    visible = (path for path in folder.rglob("*") if not path.name.startswith("."))
    return natural_order(path for path in visible if path.suffix.lower() in IMAGE_SUFFIXES)


def read_image_file(path: Path, raw: bool) -> Shot:
    """A JPEG or PNG keeps its bytes: compressing it again would move the boxes."""
    data = read_bytes(path, MAX_IMAGE_BYTES)
    try:
        kind, size = peek(data)
        pixels = decode(CompressedImage(kind, data)).pixels
    except FrameError as error:
        raise RecordingError(f"{path}: {error}") from error
    if raw or kind not in ("jpeg", "png"):
        return Shot(path.name, as_raw(pixels) if raw else compress(pixels, "png"), size)
    return Shot(path.name, CompressedImage(kind, data), size)


def video_rate(path: Path) -> float:
    rate = cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FPS)
    if not rate > 0:
        raise RecordingError(f"{path}: not a readable video")
    return rate


def read_video(path: Path, raw: bool) -> Iterator[Shot]:
    video = cv2.VideoCapture(str(path))
    size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
    try:
        check_size(*size)
    except FrameError as error:
        raise RecordingError(f"{path}: {error}") from error
    number = 0
    while (pixels := video.read()[1]) is not None:
        image = as_raw(pixels) if raw else compress(pixels)  # type: ignore[arg-type]
        yield Shot(f"frame_{number:06d}", image, (pixels.shape[1], pixels.shape[0]))
        number += 1


def as_raw(bgr: Pixels) -> RawImage:
    height, width = bgr.shape[:2]
    return RawImage(width, height, "bgr8", False, 3 * width, bgr.tobytes())


def compress(bgr: Pixels, kind: str = "jpeg") -> CompressedImage:
    return CompressedImage(kind, cv2.imencode(f".{kind}", bgr)[1].tobytes())


class VideoWriter:
    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate = path, rate
        self._writer: cv2.VideoWriter | None = None

    def add(self, bgr: Pixels) -> None:
        if self._writer is None:
            self._size = (bgr.shape[1], bgr.shape[0])
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            self._writer = cv2.VideoWriter(str(self._path), codec, self._rate, self._size)
            if not self._writer.isOpened():
                raise RecordingError(f"{self._path.name}: this OpenCV cannot write video")
        self._writer.write(cv2.resize(bgr, self._size))

    def close(self) -> None:
        if self._writer:
            self._writer.release()


@contextmanager
def write_video(path: Path, rate: float) -> Iterator[VideoWriter]:
    if path.suffix.lower() not in (".mp4", ".avi", ".mov", ".mkv"):
        raise RecordingError(f"{path}: a video's name must end in .mp4, .avi, .mov or .mkv")
    with staged(path) as draft:
        writer = VideoWriter(draft, rate)
        try:
            yield writer
        finally:
            writer.close()
