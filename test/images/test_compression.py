import cv2
import numpy as np
import pytest

from cpod_ros.images.compression import Compression, mean_coarseness, why_too_coarse
from cpod_ros.images.encodings import CompressedImage
from cpod_ros.images.media import as_raw, compress

BLANK = np.zeros((64, 64, 3), np.uint8)
BUSY = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)


def of(image, quality=None):
    if quality is None:
        return Compression.of(as_raw(image), (64, 64))
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
    return Compression.of(CompressedImage("jpeg", data), (64, 64))


def test_a_jpeg_is_judged_by_what_it_loses_and_not_by_its_size():
    assert of(BLANK, 80).coarseness == of(BUSY, 80).coarseness < of(BUSY, 40).coarseness
    assert Compression.of(compress(BUSY, "png"), (64, 64)) == of(BUSY)


@pytest.mark.parametrize(
    ("calibrated", "now", "is_too_coarse"),
    [
        (None, 90, False),
        (90, None, False),
        (95, 50, False),
        (None, 10, True),
        (95, 10, True),
        (10, 10, False),
        (15, 10, False),
    ],
)
def test_only_a_far_coarser_compression_counts(calibrated, now, is_too_coarse):
    cause = why_too_coarse(of(BUSY, now).coarseness, mean_coarseness([of(BUSY, calibrated)]))
    assert bool(cause) == is_too_coarse
