"""Decode a JPEG to the pixels that OpenCV gives, but only if none of its data are lost.

libjpeg fills in what is missing with grey and merely warns, which OpenCV does not pass on.
"""

import re

import cv2
import numpy as np
import simplejpeg

from cpod_ros.core.boxes import Pixels, Size
from cpod_ros.support.errors import FrameError

SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)  # a marker and its length
RESTART = re.compile(rb"\xff([\xd0-\xd7])")
END_OF_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]|\Z")
START_OF_SCAN, END_OF_IMAGE = 0xDA, b"\xff\xd9"
PROGRESSIVE, LOSSLESS = {0xC2, 0xCA}, {0xC3, 0xCB}
SURPLUS = re.compile(r"(\d+) extraneous bytes before marker 0xd([0-79])")
MAX_PADDING = 16
FILLER = 128
OPENCV_FLAGS = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}


class Jpeg:
    def __init__(self, data: bytes | memoryview, size: Size) -> None:
        self._size, self._scan_start = size, 0
        markers: set[int] = set()
        while START_OF_SCAN not in markers and (found := SEGMENT.search(data, self._scan_start)):
            markers.add(found[1][0])
            self._scan_start = found.start(2) + max(int.from_bytes(found[2], "big"), 2)
        # libjpeg ignores a reduction of a lossless file, and would write past the smaller buffer.
        self.is_reducible = markers.isdisjoint(LOSSLESS)
        # Some cameras omit the end marker. Only a progressive file needs it to show it is whole.
        self._data = b"".join([data, END_OF_IMAGE]) if markers.isdisjoint(PROGRESSIVE) else data

    def decode(self, reduction: int = 1, grey: bool = False) -> Pixels:
        """BGR or one grey plane, `reduction` times smaller."""
        width, height = (-(-side // reduction) for side in self._size)
        pixels = np.empty((height, width, 1 if grey else 3), np.uint8)
        try:
            decoded = simplejpeg.decode_jpeg(
                self._data,
                "gray" if grey else "bgr",
                min_width=width,
                min_height=height,
                buffer=pixels,
                strict=True,
            )
            return np.asarray(decoded, np.uint8)
        except ValueError as error:
            complaint = str(error)
        if self._has_odd_header(complaint):
            flags = cv2.IMREAD_GRAYSCALE if grey else OPENCV_FLAGS[reduction]
            data = np.frombuffer(self._data, np.uint8)
            pixels = cv2.imdecode(data, flags | cv2.IMREAD_IGNORE_ORIENTATION)  # type: ignore[assignment]
        elif not self._is_padded(complaint):  # a warning comes only once `pixels` are filled
            raise FrameError(f"the jpeg image is damaged or cut off ({complaint})")
        # libjpeg gives only its first warning, so a harmless one can hide a loss.
        if pixels is None or (pixels[-1, -8:] == FILLER).all() or self._skips_a_restart():
            raise FrameError("the jpeg image is damaged or cut off")
        return pixels

    def _has_odd_header(self, complaint: str) -> bool:
        """Such as a rare subsampling or stray bytes, which TurboJPEG refuses and OpenCV takes."""
        try:
            simplejpeg.decode_jpeg_header(self._data)
        except (ValueError, KeyError):  # KeyError: a subsampling that it has no name for
            return True
        return "Invalid SOS parameters" in complaint

    def _is_padded(self, complaint: str) -> bool:
        """Webcams put a few bytes before each restart marker, or zeros before the end marker."""
        found = SURPLUS.search(complaint)
        if not found:
            return False
        scan = self._scan() if found[2] == "9" else b""
        # Zeros that are not surplus were decoded, in place of lost data.
        return abs(int(found[1]) - (len(scan) - len(scan.rstrip(b"\0")))) <= MAX_PADDING

    def _skips_a_restart(self) -> bool:
        markers = b"".join(RESTART.findall(self._scan()))
        return any(marker % 8 != number % 8 for number, marker in enumerate(markers))

    def _scan(self) -> bytes:
        return END_OF_SCAN.split(self._data[self._scan_start :], maxsplit=1)[0]
