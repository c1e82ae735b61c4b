"""How frames are compressed. That moves a detector's boxes, so margins remember it."""

from collections import defaultdict, deque
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from cpod_ros.boxes import Size
from cpod_ros.recordings.images import CompressedImage, Image, VideoImage

LOSSLESS = "lossless"
LOSSY_FILES = {b"\xff\xd8": "jpeg", b"RI": "webp"}  # by their first bytes
RECENT_FRAMES = 100  # several key frames' worth
STRONGER = 4  # times fewer bits; a scene alone changes them by about half


class Compression(NamedTuple):
    name: str
    bits_per_pixel: float  # 0 if nothing is lost

    @classmethod
    def of(cls, image: Image, size: Size) -> "Compression":
        per_byte = 8 / (size[0] * size[1])
        if isinstance(image, VideoImage):
            return cls(image.codec, image.packet_bytes * per_byte)
        if isinstance(image, CompressedImage) and (name := LOSSY_FILES.get(bytes(image.data[:2]))):
            return cls(name, len(image.data) * per_byte)
        return cls(LOSSLESS, 0.0)


def summary_of(frames: Iterable[Compression | None]) -> dict[str, float]:
    """Each kind's mean bits a pixel."""
    bits = defaultdict(list)
    for frame in filter(None, frames):
        bits[frame.name].append(frame.bits_per_pixel)
    return {name: round(fmean(bits[name]), 4) for name in sorted(bits)}


def difference(now: Compression, calibrated: dict[str, float]) -> str:
    """Nothing if they agree, or if the margins do not say."""
    if not calibrated:
        return ""
    if now.name not in calibrated:
        return f"the frames are {now.name}, but the margins were made on {' and '.join(calibrated)}"
    if now.bits_per_pixel * STRONGER < calibrated[now.name]:
        return f"the frames have under 1/{STRONGER} of the {now.name} bit rate of the calibration"
    return ""


class RecentCompression:
    def __init__(self) -> None:
        self._name, self._bits = "", deque[float](maxlen=RECENT_FRAMES)

    def see(self, frame: Compression) -> Compression:
        """The frame's kind, with the recent bit rate. That is infinite until it is known."""
        if frame.name != self._name:
            self._name = frame.name
            self._bits.clear()
        self._bits.append(frame.bits_per_pixel)
        is_known = len(self._bits) == RECENT_FRAMES
        return Compression(frame.name, fmean(self._bits) if is_known else float("inf"))
