"""FFmpeg's decoder, made to notice a packet that is cut off.

It takes missing bits as zeros, leaves missing parts of a picture as they were, and reports neither.
So a twin gets each packet with ones at its end and, in H.264, paints over what is missing. A whole
picture needs neither, so the two agree only if nothing that matters is missing.
"""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from cpod_ros.core.picture import MAX_PIXELS
from cpod_ros.images.h264 import EntropyCoding

# A unit that holds part of a picture, by its first byte.
PICTURE = {
    "h264": re.compile(rb"\x00\x00\x01[\x01\x21\x41\x61\x25\x45\x65]"),
    "h265": re.compile(rb"\x00\x00\x01[\x00-\x3f]"),
}
ONES = b"\xff" * 32


class CutOff(Exception):
    """The twins disagree."""


class Decoder:
    def __init__(self, codec: str) -> None:
        import av  # slow, and most cameras never need it

        self._av: Any = av
        self._codec, self._coding = codec, EntropyCoding()
        self._main, self._twin = self._open(ec="0"), self._open()
        if codec == "h264":
            self._twin.thread_count = 1  # with more, it paints over nothing

    @property
    def has_b_frames(self) -> bool:
        return bool(self._main.has_b_frames)

    def decode(self, data: bytes, number: int) -> list[Any]:
        """The frames that are complete now, each with its packet's number as `pts`."""
        twins = []
        with suppress(self._av.FFmpegError):  # its frames are then missing
            twins = self._twin.decode(self._packet(self._with_ones(data), number))
        return self._agreed(self._main.decode(self._packet(data, number)), twins)

    def finish(self) -> list[Any]:
        return self._agreed(self._main.decode(None), self._twin.decode(None))

    def forget_pictures(self) -> None:
        self._main.flush_buffers()
        self._twin.flush_buffers()

    def _agreed(self, frames: list[Any], twins: list[Any]) -> list[Any]:
        by_number = {twin.pts: twin for twin in twins}
        for frame in frames:
            twin = by_number.get(frame.pts)
            if not frame.is_corrupt and not (twin and _are_alike(frame, twin)):
                raise CutOff
        return frames

    def _with_ones(self, data: bytes) -> bytes:
        """Zeros at the end are padding, or stand where bytes were lost."""
        if self._codec == "h264":
            self._coding.see(data)
            if not self._coding.is_arithmetic:  # in the other coding, the ones would count
                return data
        ends_in_picture = PICTURE[self._codec].match(data, max(data.rfind(b"\0\0\1"), 0))
        return data.rstrip(b"\0") + ONES if ends_in_picture else data

    def _open(self, **options: str) -> Any:
        decoder = self._av.CodecContext.create({"h265": "hevc"}.get(self._codec, self._codec), "r")
        decoder.thread_type = "SLICE"  # a thread for each frame would delay them all
        decoder.options = options | {
            "err_detect": "explode+crccheck+bitstream+buffer",
            "flags": "output_corrupt",  # marked, so that each can be refused at once
            "max_pixels": str(MAX_PIXELS),
        }
        return decoder

    def _packet(self, data: bytes, number: int) -> Any:
        packet = self._av.Packet(len(data))  # its own buffer has the padding that FFmpeg reads
        packet.update(data)
        packet.pts = number
        return packet


def _are_alike(frame: Any, twin: Any) -> bool:
    sample_bytes = (frame.format.components[0].bits + 7) // 8

    def visible(plane: Any) -> Any:
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
        return rows[: plane.height, : plane.width * sample_bytes]

    return all(map(np.array_equal, map(visible, frame.planes), map(visible, twin.planes)))
