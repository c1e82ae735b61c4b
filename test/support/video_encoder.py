"""Images as a camera with a video encoder would send them."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from typing import Any

import av

RATE = 30


def encode(
    images: Iterable[Any],
    codec: str = "h264",
    key_interval: int = 5,
    b_frames: bool = False,
    more: str = ":crf=20",
    pixels: str = "yuv420p",
) -> list[tuple[int, bytes]]:
    """Each packet with the number of its frame, in the order of sending."""
    name, first = {"h264": "x264", "h265": "x265"}[codec], next(images := iter(images))
    encoder = av.CodecContext.create(f"lib{name}", "w")
    encoder.height, encoder.width = first.shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.framerate = pixels, Fraction(1, RATE), RATE
    settings = f"keyint={key_interval}:scenecut=0:bframes={2 * b_frames}:b-adapt=0{more}"
    settings += ":log-level=none" * (codec == "h265")
    encoder.options = {"preset": "veryfast", f"{name}-params": settings} | (
        {} if b_frames else {"tune": "zerolatency"}
    )
    packets = []
    for number, image in enumerate(chain([first], images)):
        frame = av.VideoFrame.from_ndarray(image, "bgr24").reformat(format=pixels)
        frame.pts = number
        packets += encoder.encode(frame)
    return [(packet.pts, bytes(packet)) for packet in packets + encoder.encode(None)]
