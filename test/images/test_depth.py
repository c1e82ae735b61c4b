import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import image_of
from cpod_ros.images.depth import depth_in_metres
from cpod_ros.images.encodings import CompressedImage, RawImage
from cpod_ros.support.errors import FrameError
from support.room import packed_rvl

MILLIMETRES = np.random.default_rng(0).integers(300, 9000, (12, 16)).astype(np.uint16)
MILLIMETRES[2:5], MILLIMETRES[-1, -3:], MILLIMETRES[7, ::2] = 0, 0, 0
METRES = np.where(MILLIMETRES > 0, MILLIMETRES / 1000, np.nan)
SCALE, OFFSET = 10100.0, -1009.0  # the transport's, for its default limit of 10 m
INVERSE = np.nan_to_num(SCALE / METRES + OFFSET).round().astype(np.uint16)
CONFIG = struct.pack("<i2f", 0, SCALE, OFFSET)


def png(values):
    return cv2.imencode(".png", values)[1].tobytes()


def raw(values, encoding, padding=0):
    rows = np.pad(values, ((0, 0), (0, padding))).astype(values.dtype)
    return RawImage(16, 12, encoding, values.dtype.byteorder == ">", rows[0].nbytes, rows.tobytes())


FORMS = {
    "millimetres": raw(MILLIMETRES, "16UC1"),
    "padded and big-endian": raw(MILLIMETRES.astype(">u2"), "mono16", 3),
    "metres": raw(METRES.astype("<f4"), "32FC1"),
    "too near": raw(np.nan_to_num(METRES, nan=-np.inf).astype("<f4"), "32fc1"),
    "png": CompressedImage("16UC1; compressedDepth png", CONFIG + png(MILLIMETRES)),
    "no codec": CompressedImage("16UC1; compressedDepth", CONFIG + png(MILLIMETRES)),
    "plain png": CompressedImage("16UC1; png compressed", png(MILLIMETRES)),
    "inverse png": CompressedImage("32FC1; compressedDepth png", CONFIG + png(INVERSE)),
    "rvl": CompressedImage("16UC1; compressedDepth rvl", CONFIG + packed_rvl(MILLIMETRES)),
    "inverse rvl": CompressedImage("32FC1; compressedDepth rvl", CONFIG + packed_rvl(INVERSE)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_metres_and_a_cut_one_an_error(form):
    image = FORMS[form]
    depth, size, stride = depth_in_metres(image, 1000)
    assert (size, stride) == ((16, 12), 1)
    assert depth == pytest.approx(METRES, abs=0.005, nan_ok=True)
    assert depth_in_metres(image, 50)[0] == pytest.approx(METRES[::2, ::2], abs=0.005, nan_ok=True)
    with pytest.raises(FrameError):
        depth_in_metres(type(image)(**vars(image) | {"data": image.data[:-40]}), 1000)


@given(st.binary(max_size=60), st.integers(0, 2**32 - 1) | st.integers(1, 4))
def test_any_bytes_of_rvl_give_an_image_of_their_size_or_an_error(data, width):
    image = CompressedImage(
        "16UC1; compressedDepth rvl", CONFIG + struct.pack("<2I", width, 2) + data
    )
    try:
        assert depth_in_metres(image, 1000)[1] == (width, 2)
    except FrameError as error:
        assert "RVL" in str(error) or "limits" in str(error)


def test_a_real_compressed_depth_image_is_read(shared):
    with open_bag(shared / "data/bags/ctu_image_transport_codecs/compressedDepth.bag") as bag:
        topic, _, data = next(bag.messages(bag.topics))
        depth, size, _ = depth_in_metres(image_of(bag, topic, data)[1], 10**6)
    assert size == (424, 240) and 0.3 < np.nanmedian(depth) < 3
