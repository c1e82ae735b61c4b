import re
from functools import cache

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpod_ros.images.encodings import CompressedImage, decode, digest_of
from cpod_ros.images.media import compress
from cpod_ros.messages.cdr import Header
from cpod_ros.messages.video import Frames
from cpod_ros.support.errors import FrameError
from support.video_encoder import encode
from support.video_packets import stamp_of

COUNT = 60
SCENE = cv2.resize(
    np.random.default_rng(0).integers(256, size=(9, 40, 3), dtype=np.uint8), (320, 72)
)
IMAGES = [np.ascontiguousarray(SCENE[:64, 3 * n : 3 * n + 96]) for n in range(COUNT)]
STREAMS = {
    "h264": ("h264", 20),
    "h264, short": ("h264", 4),
    "h264, no key frames but a sweep": ("h264", 10, False, ":intra-refresh=1"),
    "h264, B-frames": ("h264", 20, True, ":open-gop=1"),
    "h264, own scaling lists": ("h264", 20, False, ":cqm=jvt"),
    "h264, no arithmetic coding": ("h264", 20, False, ":cabac=0"),
    "h264, no arithmetic coding, B-frames": ("h264", 20, True, ":cabac=0"),
    "h264, slices": ("h264", 20, False, ":slices=3"),
    "h265": ("h265", 20),
    "h265, B-frames": ("h265", 20, True),
}


@cache
def packets_of(stream):
    return encode(IMAGES, *STREAMS[stream])


def arrivals_of(packets, codec="h264", stamp=stamp_of):
    frames, arrivals = Frames(), []
    for number, data in packets:
        arrivals += frames.take(number, Header(stamp(number), ""), CompressedImage(codec, data))
    return arrivals + frames.finish()


def digests(arrivals):
    return {each.time: digest_of(each.image) for each in arrivals if each.image}


@cache
def whole(stream):
    return digests(arrivals_of(packets_of(stream), STREAMS[stream][0]))


@pytest.mark.parametrize("stream", STREAMS)
def test_each_frame_comes_out_in_order_with_its_own_stamp(stream):
    arrivals = arrivals_of(packets_of(stream), STREAMS[stream][0])
    assert [each.header.stamp for each in arrivals] == [stamp_of(n) for n in range(COUNT)]
    for arrival, image in zip(arrivals, IMAGES, strict=True):
        assert cv2.PSNR(decode(arrival.read()[1]).bgr(), image) > 25


@pytest.mark.parametrize("stream", STREAMS)
@settings(max_examples=40)
@given(start=st.integers(2, 16) | st.just(0), length=st.integers(1, 20))
def test_after_any_loss_a_frame_is_exact_or_refused_and_the_video_recovers(stream, start, length):
    packets = packets_of(stream)[:start] + packets_of(stream)[start + length :]
    arrivals = arrivals_of(packets, STREAMS[stream][0])
    assert sorted(each.time for each in arrivals) == sorted(number for number, _ in packets)
    assert digests(arrivals).items() <= whole(stream).items()
    assert COUNT - 1 in digests(arrivals)


@pytest.mark.parametrize(("stream", "length"), [("h264", 16), ("h264", 20), ("h265", 20)])
def test_a_loss_that_brings_the_frame_numbers_round_shows_in_the_stamps(stream, length):
    packets = packets_of(stream)[:22] + packets_of(stream)[22 + length :]
    arrivals = arrivals_of(packets, stream)
    assert digests(arrivals).items() <= whole(stream).items()
    assert any("stamps skip" in each.failure for each in arrivals)


@pytest.mark.parametrize("stream", ["h264", "h265"])
def test_a_lost_packet_refuses_exactly_the_frames_up_to_the_next_key_frame(stream):
    packets = [packet for packet in packets_of(stream) if packet[0] != 25]
    refused = {each.time: each.failure for each in arrivals_of(packets, stream) if not each.image}
    assert refused == dict.fromkeys(
        range(26, 40), "a video packet was lost; waiting for a key frame"
    )


def test_such_a_loss_before_any_period_is_known_shows_one_frame_later():
    arrivals = arrivals_of(packets_of("h264")[:1] + packets_of("h264")[17:])
    assert [each.time for each in arrivals if not each.image] == [18, 19]


def test_a_frame_that_the_camera_skipped_before_encoding_is_no_loss():
    arrivals = arrivals_of(packets_of("h264"), stamp=lambda n: stamp_of(n + 2 * (n > 30)))
    assert digests(arrivals) == whole("h264")


@pytest.mark.parametrize("damage", [lambda d: d[: len(d) // 2], lambda d: b"", lambda d: d[5:]])
def test_a_damaged_packet_counts_as_lost(damage):
    packets = [(n, damage(data) if n == 5 else data) for n, data in packets_of("h264")]
    good = digests(arrivals_of(packets))
    assert good == {n: digest for n, digest in whole("h264").items() if not 5 <= n < 20}


@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize("place", [0, 1, 5])
def test_wherever_a_packet_is_cut_off_a_frame_is_exact_or_refused(stream, place):
    packets = packets_of(stream)[:8]
    number, data = packets[place]
    for end in {*range(1, len(data), len(data) // 12 + 1), *range(len(data) - 4, len(data))}:
        for filler in (b"", bytes(len(data) - end)):
            packets[place] = number, data[:end] + filler
            good = digests(arrivals_of(packets, STREAMS[stream][0]))
            assert good.items() <= whole(stream).items(), end


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_a_cut_costs_the_frames_up_to_the_next_key_frame_and_padding_costs_none(codec):
    packets = [(n, data[: len(data) // 2] if n == 5 else data) for n, data in packets_of(codec)]
    refused = {each.time: each.failure for each in arrivals_of(packets, codec) if not each.image}
    assert list(refused) == list(range(5, 20)) and "packet is damaged" in refused[5]
    padded = [(n, data + bytes(9)) for n, data in packets_of(codec)]
    assert digests(arrivals_of(padded, codec)) == whole(codec)


@pytest.mark.parametrize("codec", ["h264", "h265"])
@given(data=st.binary(max_size=60))
def test_noise_gives_no_frame_and_no_exception(codec, data):
    assert not digests(arrivals_of([(0, b"\0\0\1" + data)], codec))


def test_parameters_in_a_message_of_their_own_are_no_frame():
    (_, first), *rest = packets_of("h264")
    picture = re.search(rb"\x00\x00\x01\x65", first).start()
    arrivals = arrivals_of([(0, first[:picture]), (0, first[picture:]), *rest])
    assert len(arrivals) == COUNT and digests(arrivals) == whole("h264")


def test_b_frames_that_are_stamped_in_the_order_of_sending_are_refused():
    packets = list(enumerate(data for _, data in packets_of("h264, B-frames")))
    arrivals = arrivals_of(packets)
    assert len(digests(arrivals)) <= 3 and "turn B-frames off" in arrivals[-1].failure


def test_other_ranges_and_depths_keep_their_colours_whatever_was_decoded_before():
    flat = np.full((64, 96, 3), (20, 120, 230), np.uint8)
    for codec, pixels in [("h264", "yuvj420p"), ("h264", "yuv444p"), ("h265", "yuv420p10le")]:
        (arrival,) = arrivals_of(encode([flat], codec, pixels=pixels), codec)
        assert np.abs(decode(arrival.image).bgr().astype(int) - flat).max() <= 4, pixels


def test_h265_is_refused_with_an_ffmpeg_that_hides_losses(monkeypatch):
    monkeypatch.setitem(av.library_versions, "libavcodec", (61, 19, 101))
    assert "PyAV 16" in arrivals_of(packets_of("h265"), "h265")[0].failure


def test_a_packet_alone_is_refused_and_a_jpeg_is_a_jpeg_whatever_it_is_called():
    with pytest.raises(FrameError, match="without those before it"):
        decode(CompressedImage("H.264", packets_of("h264")[0][1]))
    assert decode(CompressedImage("h264", compress(IMAGES[0]).data)).size == (96, 64)
