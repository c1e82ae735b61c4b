"""Depth images to metres: raw, and as compressed_depth_image_transport packs them."""

import struct

import cv2
import numpy as np
from numpy.typing import NDArray

from cpod_ros.core.boxes import Size
from cpod_ros.core.picture import check_size
from cpod_ros.images.encodings import CompressedImage, RawImage, peek
from cpod_ros.support.errors import FrameError

RAW_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
MILLIMETRE = 0.001  # the unit of whole numbers; reals are metres
CONFIG_BYTES = 12  # before a compressed image: its kind, and the two terms of an inverse depth
MOST_NIBBLES = 11  # of one number of RVL


def depth_in_metres(
    image: RawImage | CompressedImage, most_pixels: int
) -> tuple[NDArray[np.float32], Size, int]:
    """Every nth row and column, NaN where there is no reading; the whole image's size; and n."""
    values = _raw(image) if isinstance(image, RawImage) else _compressed(image)
    stride = max(int(np.ceil(np.sqrt(values.size / most_pixels))), 1)
    with np.errstate(all="ignore"):
        kept = values[::stride, ::stride].astype(np.float32)
        if isinstance(image, CompressedImage) and "32f" in image.format.lower():
            scale, offset = struct.unpack_from("<2f", image.data, 4)
            kept = np.where(kept > 0, scale / (kept - offset), 0).astype(np.float32)
        elif values.dtype.kind == "u":
            kept = np.where(kept < 0xFFFF, kept, 0) * np.float32(MILLIMETRE)
        kept[~((kept > 0) & (kept < np.inf))] = np.nan
    return kept, (values.shape[1], values.shape[0]), stride


def _raw(image: RawImage) -> NDArray[np.generic]:
    if not (code := RAW_TYPES.get(image.encoding.strip().lower())):
        raise FrameError(f"'{image.encoding}' is no depth image; 16UC1 and 32FC1 are")
    check_size(image.width, image.height)
    kind = np.dtype("<>"[image.is_bigendian] + code)
    step = image.step or image.width * kind.itemsize
    if step < image.width * kind.itemsize or len(image.data) < image.height * step:
        raise FrameError(
            f"{len(image.data)} bytes with step {image.step} are too few for a depth image of "
            f"{image.width}x{image.height} {image.encoding}"
        )
    return np.ndarray((image.height, image.width), kind, image.data, 0, (step, kind.itemsize))


def _compressed(image: CompressedImage) -> NDArray[np.generic]:
    name, data = image.format.lower(), image.data
    if "compresseddepth" in name:
        data = data[CONFIG_BYTES:]
    elif "32f" in name:
        raise FrameError(f"'{image.format}' has lost its depths; record compressedDepth instead")
    if "rvl" in name:
        return _from_rvl(data)
    peek(data)  # for the limits of size
    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.dtype != np.uint16 or values.ndim != 2:
        raise FrameError(f"the '{image.format}' image is damaged, or not of 16 bits")
    return values


def _from_rvl(data: bytes | memoryview) -> NDArray[np.generic]:
    """Runs of zeros and of readings in turn. A reading is its difference from the one before."""
    if len(data) < 8:
        raise FrameError("the RVL image is cut off")
    width, height = struct.unpack_from("<2I", data)
    check_size(width, height)
    numbers, pixels = _rvl_numbers(data[8 : 8 + 4 * width * height + 8]), width * height
    is_reading = np.zeros(len(numbers), bool)
    lengths, at, filled = [], 0, 0
    while filled < pixels and at + 2 <= len(numbers):
        zeros, readings = numbers[at : at + 2].tolist()
        lengths += [zeros, readings]
        is_reading[at + 2 : at + 2 + readings] = True
        at, filled = at + 2 + readings, filled + zeros + readings
        if not zeros + readings:
            break
    if filled != pixels or at > len(numbers):
        raise FrameError("the RVL image is damaged or cut off")
    zigzag, values = numbers[is_reading], np.zeros(pixels, np.uint16)
    has_reading = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
    values[has_reading] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1))
    return values.reshape(height, width)


def _rvl_numbers(data: bytes | memoryview) -> NDArray[np.int64]:
    """Nibbles fill each 32-bit word from the top. Each has three bits, and a fourth for "more"."""
    octets = np.frombuffer(data, "<u4", len(data) // 4).astype(">u4").view(np.uint8)
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max(initial=0) > MOST_NIBBLES:
        raise FrameError("the RVL image is damaged")
    numbers = nibbles[ends].astype(np.int64)  # the highest three bits come last
    for back in range(1, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers
