"""Frames from image files and from video."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from cpod_ros.core.boxes import Pixels, Size
from cpod_ros.core.picture import check_size
from cpod_ros.images.encodings import IMAGE_SUFFIXES, CompressedImage, RawImage, decode, peek
from cpod_ros.support.errors import FrameError, RecordingError
from cpod_ros.support.files import MEGABYTE, natural_order, read_bytes

log = logging.getLogger(__name__)

MAX_IMAGE_BYTES = 256 * MEGABYTE
UNREADABLE = "not a readable video, or cut off before its index"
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
    with _opened(path) as (_, stream):
        rate = stream.average_rate or stream.guessed_rate
    if not rate:
        raise RecordingError(f"{path}: {UNREADABLE}")
    return float(rate)


def read_video(path: Path, raw: bool) -> Iterator[NamedImage]:
    """Upright, as a player shows it. It ends at the first frame that cannot be decoded."""
    whole, stated = _count_frames(path)
    number = 0
    with _opened(path) as (container, stream), suppress(av.FFmpegError):
        width, height, stream.thread_type = stream.width, stream.height, "AUTO"
        check_size(width, height)
        for frame in islice(container.decode(stream), whole):
            pixels = frame.to_ndarray(width=width, height=height, format="bgr24")
            pixels = np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
            image = as_raw(pixels) if raw else compress(pixels)
            yield NamedImage(f"frame_{number:06d}", image, (pixels.shape[1], pixels.shape[0]))
            number += 1
    if number < stated:
        log.warning("%s: damaged or cut off; read %d of its %d frames", path, number, stated)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        with av.open(str(path.absolute()), metadata_errors="replace") as container:
            yield container, container.streams.video[0]
    except (av.FFmpegError, IndexError) as error:
        raise RecordingError(f"{path}: {UNREADABLE}") from error
    except FrameError as error:
        raise RecordingError(f"{path}: {error}") from error


def _count_frames(path: Path) -> tuple[int | None, int]:
    """How many frames come before a last one that is cut off, and how many there should be.

    The decoder would fill in such a frame from the one before, and end without a word.
    """
    shown, hidden, is_cut, end = 0, 0, False, 0.0
    with _opened(path) as (container, stream):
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
    return shown - 1 if is_cut else None, max(shown, stated)


def as_raw(bgr: Pixels) -> RawImage:
    height, width = bgr.shape[:2]
    return RawImage(width, height, "bgr8", False, 3 * width, bgr.tobytes())


def compress(bgr: Pixels, kind: str = "jpeg") -> CompressedImage:
    return CompressedImage(kind, cv2.imencode(f".{kind}", bgr)[1].tobytes())
