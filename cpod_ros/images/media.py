"""Frames from image files and from video."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import cv2

from cpod_ros.core.boxes import Pixels, Size
from cpod_ros.core.picture import check_size
from cpod_ros.images.encodings import IMAGE_SUFFIXES, CompressedImage, RawImage, decode, peek
from cpod_ros.support.errors import FrameError, RecordingError
from cpod_ros.support.files import MEGABYTE, natural_order, read_bytes

log = logging.getLogger(__name__)

MAX_IMAGE_BYTES = 256 * MEGABYTE
MAX_SHORTFALL_S = 0.25  # between a whole video's last packet and its stated end


@dataclass(frozen=True)
class NamedImage:
    name: str
    image: CompressedImage | RawImage
    size: Size


def image_files(folder: Path) -> list[Path]:
    def is_hidden(path: Path) -> bool:
        parts = path.relative_to(folder).parts
        return any(part.startswith(".") or part == "__MACOSX" for part in parts)

    images = (path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)
    return natural_order(path for path in images if not is_hidden(path) and not path.is_dir())


def read_image_file(path: Path, raw: bool) -> NamedImage:
    """A JPEG or PNG keeps its bytes: compressing it again would move the boxes."""
    data = read_bytes(path, MAX_IMAGE_BYTES)
    try:
        kind, size = peek(data)
        pixels = decode(CompressedImage(kind, data)).pixels
    except FrameError as error:
        raise RecordingError(f"{path}: {error}") from error
    if raw or kind not in ("jpeg", "png"):
        return NamedImage(path.name, as_raw(pixels) if raw else compress(pixels, "png"), size)
    return NamedImage(path.name, CompressedImage(kind, data), size)


def video_rate(path: Path) -> float:
    with _capture(path) as video:
        rate = video.get(cv2.CAP_PROP_FPS)
    if not rate > 0:
        raise RecordingError(f"{path}: not a readable video, or cut off before its index")
    return rate


def read_video(path: Path, raw: bool) -> Iterator[NamedImage]:
    whole, stated = _count_frames(path)
    number = 0
    with _capture(path) as video:
        size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        try:
            check_size(*size)
        except FrameError as error:
            raise RecordingError(f"{path}: {error}") from error
        while number != whole and (pixels := video.read()[1]) is not None:
            image = as_raw(pixels) if raw else compress(pixels)  # type: ignore[arg-type]
            yield NamedImage(f"frame_{number:06d}", image, (pixels.shape[1], pixels.shape[0]))
            number += 1
    if number < stated:
        log.warning("%s: damaged or cut off; read %d of its %d frames", path, number, stated)


@contextmanager
def _capture(path: Path) -> Iterator[cv2.VideoCapture]:
    # By descriptor: OpenCV takes a % in a name as a pattern, and crashes on a stray byte.
    with path.open("rb") as file:
        video = cv2.VideoCapture(f"/dev/fd/{file.fileno()}")
        try:
            yield video
        finally:
            video.release()


def _count_frames(path: Path) -> tuple[int | None, int]:
    """How many frames come before a last one that is cut off, and how many there should be.

    OpenCV would fill in such a frame from the one before, and end without a word.
    """
    shown, hidden, is_cut, end = 0, 0, False, 0.0
    try:
        with av.open(str(path.absolute()), metadata_errors="replace") as container:
            stream = container.streams.video[0]
            for packet in container.demux():
                if packet.pts is not None:
                    end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.size and packet.stream is stream:
                    hidden, shown = hidden + packet.is_discard, shown + (not packet.is_discard)
                    is_cut = packet.is_corrupt
            stated = stream.frames - hidden
            shortfall = (container.duration or 0) / av.time_base - end
            if not stream.frames and end and shortfall > MAX_SHORTFALL_S:  # Matroska has no count
                stated = shown + round(shortfall * (stream.average_rate or 1))
    except (av.FFmpegError, IndexError) as error:
        raise RecordingError(f"{path}: not a readable video") from error
    return shown - 1 if is_cut else None, max(shown, stated)


def as_raw(bgr: Pixels) -> RawImage:
    height, width = bgr.shape[:2]
    return RawImage(width, height, "bgr8", False, 3 * width, bgr.tobytes())


def compress(bgr: Pixels, kind: str = "jpeg") -> CompressedImage:
    return CompressedImage(kind, cv2.imencode(f".{kind}", bgr)[1].tobytes())
