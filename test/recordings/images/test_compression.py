import numpy as np

from cpod_ros.recordings.images.compression import (
    RECENT_FRAMES,
    Compression,
    RecentCompression,
    difference,
    summary_of,
)
from cpod_ros.recordings.images.media import as_raw, compress

IMAGE = np.zeros((8, 8, 3), np.uint8)


def test_raw_and_png_are_alike_and_jpeg_is_not():
    raw, png, jpeg = (
        Compression.of(each, (8, 8))
        for each in (as_raw(IMAGE), compress(IMAGE, "png"), compress(IMAGE))
    )
    assert not difference(png, summary_of([raw]))
    assert "are jpeg, but the margins were made on lossless" in difference(jpeg, summary_of([png]))
    assert not difference(jpeg, summary_of([raw, jpeg])) and not difference(jpeg, {})


def test_a_far_lower_bit_rate_is_named_once_it_is_known_and_small_frames_between_keys_are_not():
    calibrated, recent = {"h264": 0.1}, RecentCompression()
    usual = [1.0 if number % 10 == 0 else 0.001 for number in range(1, 3 * RECENT_FRAMES)]
    assert not any(difference(recent.see(Compression("h264", bits)), calibrated) for bits in usual)
    said = [difference(recent.see(Compression("h264", bits / 5)), calibrated) for bits in usual]
    assert "bit rate" in said[-1]
