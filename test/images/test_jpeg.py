import io
import re
import struct

import cv2
import numpy as np
import PIL.Image
import pytest

from cpod_ros.images.encodings import CompressedImage, RawImage, decode
from cpod_ros.images.jpeg import OPENCV_FLAGS
from cpod_ros.images.media import compress
from cpod_ros.support.errors import FrameError

END = b"\xff\xd9"
SCENE = cv2.resize(np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype="u1"), (512, 384))


def by_opencv(pixels=SCENE, **settings):
    if "SAMPLING_FACTOR" in settings and not hasattr(cv2, "IMWRITE_JPEG_SAMPLING_FACTOR"):
        pytest.skip("OpenCV 4.6 cannot write this sampling")
    flags = [(getattr(cv2, f"IMWRITE_JPEG_{name}"), value) for name, value in settings.items()]
    return cv2.imencode(".jpg", pixels, np.ravel(flags).tolist())[1].tobytes()


def by_pillow(pixels, mode):
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).convert(mode).save(file, "JPEG")
    return file.getvalue()


def without_huffman_tables(data):
    return re.sub(rb"(?s)\xff\xc4.*?(?=\xff[\xda\xdd])", b"", data)


def as_webcam(pixels=SCENE):
    """Without tables, and with a few bytes before each restart marker."""
    data = without_huffman_tables(by_opencv(pixels, RST_INTERVAL=32))
    return re.sub(rb"(?=\xff[\xd0-\xd7])", bytes(3), data)


def with_stray_bytes(pixels=SCENE):
    return by_opencv(pixels).replace(b"\xff\xdb", b"junk\xff\xdb", 1)


WHOLE = {
    "4:2:0": by_opencv,
    "4:2:2": lambda pixels: by_opencv(pixels, SAMPLING_FACTOR=0x211111),
    "4:4:4": lambda pixels: by_opencv(pixels, SAMPLING_FACTOR=0x111111),
    "4:4:0": lambda pixels: by_opencv(pixels, SAMPLING_FACTOR=0x121111),
    "4:1:1": lambda pixels: by_opencv(pixels, SAMPLING_FACTOR=0x411111),
    "grey": lambda pixels: by_opencv(pixels[..., 0]),
    "progressive": lambda pixels: by_opencv(pixels, PROGRESSIVE=1),
    "CMYK": lambda pixels: by_pillow(pixels, "CMYK"),
    "restart markers": lambda pixels: by_opencv(pixels, RST_INTERVAL=4),
    "no Huffman tables": lambda pixels: without_huffman_tables(by_opencv(pixels)),
    "webcam": as_webcam,
    "bytes after the end": lambda pixels: by_opencv(pixels) + by_opencv(pixels)[900:2000],
    "zeros before the end": lambda pixels: by_opencv(pixels)[:-2] + bytes(500) + END,
    "zeros for an end": lambda pixels: by_opencv(pixels)[:-2] + bytes(500),
    "stray bytes in the header": with_stray_bytes,
    "unknown JFIF version": lambda pixels: by_opencv(pixels).replace(b"JFIF\0\1", b"JFIF\0\2"),
    "blank scan parameters": lambda pixels: by_opencv(pixels).replace(b"\x11\0?\0", b"\x11\0\0\0"),
}


def opencv(data, flags):
    return cv2.imdecode(np.frombuffer(data, np.uint8), flags)


@pytest.mark.parametrize("kind", WHOLE)
def test_a_whole_jpeg_has_opencvs_pixels(kind):
    data = WHOLE[kind](SCENE)
    for reduction, flags in OPENCV_FLAGS.items():
        picture = decode(CompressedImage("jpeg", memoryview(data)), (340 // reduction, 384))
        assert picture.reduction == reduction
        assert np.array_equal(picture.pixels, opencv(data, flags))
    odd = WHOLE[kind](SCENE[:101, :203])
    assert np.array_equal(decode(CompressedImage("jpeg", odd)).pixels, opencv(odd, 1))
    mosaic = RawImage(512, 384, "bayer_rggb8", False, 512, opencv(data, 0).tobytes())
    as_file = CompressedImage("bayer_rggb8; jpeg compressed ", data)
    assert np.array_equal(decode(as_file).pixels, decode(mosaic).pixels)


@pytest.mark.parametrize("input_size", [None, (40, 40)])
@pytest.mark.parametrize("kind", [kind for kind in WHOLE if kind != "bytes after the end"])
def test_a_jpeg_that_lost_data_is_refused(kind, input_size):
    data = WHOLE[kind](SCENE)
    for at in range(len(data) // 5, len(data) * 4 // 5, len(data) // 10):
        for rest in (b"", END, data[at + len(data) // 7 :]):
            with pytest.raises(FrameError, match="damaged or cut off"):
                decode(CompressedImage("jpeg", data[:at] + rest), input_size)


def test_zeros_or_the_next_frame_in_place_of_the_tail_are_refused():
    data = by_opencv()
    for rest in (bytes(len(data)), bytes(len(data)) + END, data):
        with pytest.raises(FrameError, match="damaged or cut off"):
            decode(CompressedImage("jpeg", data[: len(data) // 2] + rest))


def test_a_lossless_jpeg_is_decoded_at_full_size():
    frame = b"\xff\xc3" + struct.pack(">HBHHB", 17, 8, 256, 256, 3) + b"R\x11\0G\x11\0B\x11\0"
    table = b"\xff\xc4\0\x14\0\1" + bytes(16)
    scan = b"\xff\xda\0\x0c\3R\0G\0B\0\1\0\0" + bytes(3 * 256 * 256 // 8)
    picture = decode(CompressedImage("jpeg", b"\xff\xd8" + frame + table + scan + END), (32, 32))
    assert picture.reduction == 1
    assert np.array_equal(picture.pixels, np.full((256, 256, 3), 128))


@pytest.mark.parametrize("kind", ["png", "bmp", "tiff", "webp", "ppm"])
def test_no_other_format_decodes_in_part(kind):
    data = compress(SCENE, kind).data
    assert np.array_equal(decode(CompressedImage(kind, data)).pixels, SCENE)
    for at in range(len(data) // 5, len(data) * 4 // 5, len(data) // 10):
        for rest in (b"", data[-12:], data[at + 3000 :]):
            with pytest.raises(FrameError):
                decode(CompressedImage(kind, data[:at] + rest))
