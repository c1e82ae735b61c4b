"""How frames are compressed. Too coarse a compression moves a detector's boxes, and hides some."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from cpod_ros.core.boxes import Size
from cpod_ros.images.encodings import CompressedImage, Image, VideoImage
from cpod_ros.images.jpeg import SEGMENT, START_OF_SCAN

LOSSLESS = "lossless"
VIDEO = ("h264", "h265")
QUANTIZATION_TABLE = 0xDB
# Each is a coarseness of 1, about where a detector begins to suffer.
JPEG_STEP, KEY_FRAME_BITS = 30.0, 0.1  # a quality of about 22; bits a pixel
COARSER = 3  # times; a video's scene alone changes it by about half


class Compression(NamedTuple):
    name: str
    bits_per_pixel: float  # 0 if nothing is lost
    # None between a video's key frames, whose size says how much moves and not how much is lost.
    coarseness: float | None = 0.0

    @classmethod
    def of(cls, image: Image, size: Size) -> "Compression":
        per_byte = 8 / (size[0] * size[1])
        if isinstance(image, VideoImage):
            bits = image.packet_bytes * per_byte
            return cls(image.codec, bits, KEY_FRAME_BITS / bits if image.frame.key_frame else None)
        if isinstance(image, CompressedImage):
            bits, start = len(image.data) * per_byte, bytes(image.data[:16])
            if start.startswith(b"\xff\xd8"):
                return cls("jpeg", bits, _jpeg_step(image.data) / JPEG_STEP)
            if start.startswith(b"RIFF") and not start.endswith(b"VP8L"):
                return cls("webp", bits, KEY_FRAME_BITS / bits)
        return cls(LOSSLESS, 0.0)


def summary_of(frames: Iterable[Compression | None]) -> dict[str, float]:
    """Each kind's mean bits a pixel."""
    bits = defaultdict(list)
    for frame in filter(None, frames):
        bits[frame.name].append(frame.bits_per_pixel)
    return {name: round(fmean(bits[name]), 4) for name in sorted(bits)}


def mean_coarseness(frames: Iterable[Compression | None]) -> float:
    known = [frame.coarseness for frame in frames if frame and frame.coarseness is not None]
    return round(fmean(known), 4) if known else 0.0


def why_too_coarse(coarseness: float, calibrated: float) -> str:
    """Nothing unless it is both coarse, and far coarser than what the margins were made on."""
    if coarseness <= max(1.0, COARSER * calibrated):
        return ""
    return "the frames are compressed far harder than the calibration's"


def _jpeg_step(data: bytes | memoryview) -> float:
    """To what the coarse shades of a block's brightness are rounded. 0 if nothing is."""
    at = 0
    while (found := SEGMENT.search(data, at)) and found[1][0] != START_OF_SCAN:
        at = found.start(2) + max(int.from_bytes(found[2], "big"), 2)
        if found[1][0] == QUANTIZATION_TABLE and len(table := data[found.end() : at]) > 64:
            if table[0] >> 4:  # its entries have 16 bits
                return fmean(256 * table[n] + table[n + 1] for n in range(1, 21, 2))
            return fmean(table[1:11])
    return 0.0
