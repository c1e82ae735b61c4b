import io
from contextlib import suppress

import av
import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpod_ros.images import encodings
from cpod_ros.images.encodings import ENCODINGS, CompressedImage, RawImage, decode
from cpod_ros.images.media import compress
from cpod_ros.messages import cdr
from cpod_ros.support.errors import FrameError

BGR = np.random.default_rng(0).integers(256, size=(4, 5, 3), dtype=np.uint8)
RED = np.full((16, 16, 3), (0, 0, 255), np.uint8)


def raw(encoding, array, padding=0, big_endian=False, size=None):
    rows = np.ascontiguousarray(array).reshape(len(array), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    return RawImage(
        *(size or array.shape[1::-1]), encoding, big_endian, rows.shape[1], rows.tobytes()
    )


GREY, ALPHA = BGR[..., :1].repeat(3, 2), np.full((4, 5, 1), 9, np.uint8)
LAYOUTS = {
    "bgr8": (BGR, BGR),
    "8UC3": (BGR, BGR),
    "rgb8": (BGR[..., ::-1], BGR),
    "bgra8": (np.dstack([BGR, ALPHA]), BGR),
    "rgba8": (np.dstack([BGR[..., ::-1], ALPHA]), BGR),
    "mono8": (BGR[..., 0], GREY),
    "mono16": (BGR[..., 0].astype("<u2") * 256 + 77, GREY),
    "rgb16": (BGR[..., ::-1].astype("<u2") * 256 + 77, BGR),
}


@pytest.mark.parametrize("padding", [0, 1, 6])
@pytest.mark.parametrize("encoding", LAYOUTS)
def test_raw_encodings_with_and_without_padded_rows(encoding, padding):
    stored, expected = LAYOUTS[encoding]
    assert np.array_equal(decode(raw(encoding, stored, padding)).bgr(), expected)


def test_big_endian_is_the_same_as_little():
    assert np.array_equal(
        decode(raw("mono16", LAYOUTS["mono16"][0].astype(">u2"), big_endian=True)).bgr(), GREY
    )


def test_step_zero_is_read_as_unpadded_with_one_warning(monkeypatch):
    warnings = []
    monkeypatch.setattr(encodings.log, "warning", warnings.append)
    encodings._warn_of_step_zero.cache_clear()
    for _ in range(2):
        assert np.array_equal(decode(RawImage(5, 4, "bgr8", False, 0, BGR.tobytes())).pixels, BGR)
    assert len(warnings) == 1


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_red_scene_is_red_in_every_bayer_pattern(pattern):
    mosaic = np.tile(np.array([255 * (c == "r") for c in pattern], np.uint8).reshape(2, 2), (8, 8))
    assert np.array_equal(decode(raw(f"bayer_{pattern}8", mosaic)).pixels, RED)
    as_file = CompressedImage(f"bayer_{pattern}8; png compressed ", compress(mosaic, "png").data)
    assert np.array_equal(decode(as_file).pixels, RED)


@pytest.mark.parametrize(
    ("encoding", "order"),
    [
        ("yuv422", "uyvy"),
        ("uyvy", "uyvy"),
        ("yuv422_yuy2", "yuyv"),
        ("yuyv", "yuyv"),
        ("nv21", "vu"),
    ],
)
def test_yuv_byte_orders(encoding, order):
    values = np.array([{"y": 81, "u": 90, "v": 240}[letter] for letter in order], np.uint8)
    stored = np.tile(values, (16, 8))
    if encoding == "nv21":
        stored = np.vstack([np.full((16, 16), 81, np.uint8), stored[:8]])
    assert cv2.absdiff(decode(raw(encoding, stored, size=(16, 16))).pixels, RED).max() <= 2


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
@pytest.mark.parametrize("step_covers_all_planes", [False, True])
def test_planar_yuv_is_what_ffmpeg_wrote(encoding, step_covers_all_planes):
    colours = BGR[:2, :4].repeat(16, axis=0).repeat(16, axis=1)
    frame = av.VideoFrame.from_ndarray(colours, "bgr24").reformat(format=encoding)
    planes = [np.frombuffer(each, np.uint8).reshape(each.height, -1) for each in frame.planes]
    data = planes[0][:, :64].tobytes() + planes[1][:, : 2 * frame.planes[1].width].tobytes()
    step = len(data) // 32 if step_covers_all_planes else 64
    pixels = decode(RawImage(64, 32, encoding, False, step, data)).pixels
    assert cv2.absdiff(pixels, colours)[8::16, 8::16].max() <= 3


@pytest.mark.parametrize("name", ["jpg", "jpeg", "rgb8; jpeg compressed bgr8", "png", ""])
def test_compressed_formats_keep_their_colours(name):
    data = compress(RED, "png" if name == "png" else "jpeg").data
    assert cv2.absdiff(decode(CompressedImage(name, data)).bgr(), RED).max() <= 2


def test_an_exif_rotation_is_not_applied():
    file, exif = io.BytesIO(), PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.new("RGB", (40, 20)).save(file, "JPEG", exif=exif)
    picture = decode(CompressedImage("jpeg", file.getvalue()))
    assert (picture.size, picture.pixels.shape) == ((40, 20), (20, 40, 3))


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (RawImage(640, 480, "rgb8", False, 1920, bytes(30)), "has 30 bytes.* needs 921600"),
        (RawImage(2, 2, "32FC1", False, 8, bytes(16)), "'32FC1' is a depth image"),
        (RawImage(2, 2, "16UC1", False, 4, bytes(8)), "'16UC1' is a depth image"),
        (CompressedImage("16UC1; compressedDepth", b""), "compressedDepth' is a depth image"),
        (RawImage(10**5, 10**5, "bgr8", False, 0, b""), "outside the limits"),
        (
            CompressedImage("png", compress(np.zeros((1, 20_000), np.uint8), "png").data),
            "outside the limits",
        ),
        (
            CompressedImage("jpeg", compress(cv2.resize(BGR, (400, 400))).data[:3000]),
            "damaged or cut off",
        ),
    ],
)
def test_what_cannot_be_a_picture_is_refused_by_name(image, message):
    with pytest.raises(FrameError, match=message):
        decode(image)


@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "mono8", "bgra8"])
def test_decoding_agrees_with_cv_bridge(encoding):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    from rclpy.serialization import deserialize_message
    from sensor_msgs.msg import Image

    data = cdr.write_image(cdr.Header(1, "camera"), raw(encoding, LAYOUTS[encoding][0]))
    theirs = np.atleast_3d(bridge.imgmsg_to_cv2(deserialize_message(data, Image)))[..., :3]
    assert (decode(cdr.read_image(data, False)[1]).pixels == theirs).all()


@given(
    st.integers(0, 9),
    st.integers(0, 9),
    st.sampled_from(sorted(ENCODINGS)),
    st.booleans(),
    st.integers(0, 40),
    st.binary(max_size=400),
)
def test_fuzzed_raw_images_give_a_picture_or_a_clear_error(
    width, height, encoding, big, step, data
):
    with suppress(FrameError):
        assert decode(RawImage(width, height, encoding, big, step, data * 3)).pixels.shape == (
            height,
            width,
            3,
        )


@given(
    st.sampled_from(["jpeg", "png", "bmp", "tiff"]),
    st.integers(0, 300),
    st.binary(min_size=1, max_size=4),
)
def test_fuzzed_messages_give_a_picture_or_a_clear_error(kind, at, insert):
    data = cdr.write_image(cdr.Header(1, "camera"), compress(RED, kind))
    with suppress(FrameError):
        picture = decode(cdr.read_image(data[:at] + insert + data[at + len(insert) :], True)[1])
        assert picture.pixels.shape == (*picture.size[::-1], 3)
