"""ROS image encodings to pixels. The node and the offline tools both decode here."""

import hashlib
import io
import logging
import re
import threading
import warnings
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import cv2
import numpy as np
import PIL.Image

from cpod_ros.core.boxes import Pixels, Size
from cpod_ros.core.picture import Picture, check_size, reduction_for
from cpod_ros.images.jpeg import Jpeg
from cpod_ros.support.errors import FrameError

if TYPE_CHECKING:
    import av

log = logging.getLogger(__name__)
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg")


@dataclass(frozen=True)
class RawImage:
    width: int
    height: int
    encoding: str
    is_bigendian: bool
    step: int
    data: bytes | memoryview


@dataclass(frozen=True)
class CompressedImage:
    format: str
    data: bytes | memoryview


@dataclass(frozen=True)
class VideoImage:
    """A frame that `video.Frames` has decoded, still in its own colours."""

    codec: str
    frame: "av.VideoFrame"
    packet_bytes: int


Image = RawImage | CompressedImage | VideoImage

# Encoding: channels, bytes a channel, and the conversion to BGR.
ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    "8uc1": (1, 1, cv2.COLOR_GRAY2BGR),
    "8uc3": (3, 1, None),
    "8uc4": (4, 1, cv2.COLOR_BGRA2BGR),
    "yuv422": (2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, 1, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, 1, cv2.COLOR_YUV2BGR_YUY2),
    "nv12": (1, 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2BGR_NV21),
    "nv24": (1, 1, None),  # OpenCV has no conversion for it
} | {
    f"{name}{8 * depth}": (channels, depth, conversion)
    for depth in (1, 2)
    for name, channels, conversion in (
        ("bgr", 3, None),
        ("rgb", 3, None),  # the letterbox swaps channels after shrinking
        ("bgra", 4, cv2.COLOR_BGRA2BGR),
        ("rgba", 4, cv2.COLOR_RGBA2BGR),
        ("mono", 1, cv2.COLOR_GRAY2BGR),
        # ROS names a pattern by its first row, OpenCV by its second.
        ("bayer_rggb", 1, cv2.COLOR_BayerBG2BGR),
        ("bayer_bggr", 1, cv2.COLOR_BayerRG2BGR),
        ("bayer_gbrg", 1, cv2.COLOR_BayerGR2BGR),
        ("bayer_grbg", 1, cv2.COLOR_BayerGB2BGR),
    )
}
DEPTH = re.compile(r"32fc1|64fc1|16uc1|compresseddepth", re.IGNORECASE)
FILE_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
# As drivers and encoders name them: h264, H.264, libx264, hevc_nvenc, "h264;yuv420p;bgr8;bgr8".
VIDEO_CODECS = {"h264": re.compile(r"264|\bavc", re.I), "h265": re.compile(r"265|hevc", re.I)}
ROWS_PER_PIXEL_ROW = {"nv12": 1.5, "nv21": 1.5, "nv24": 3}
# Of Y, U, V and 1 to blue, green and red: BT.601 in video range, as for the other YUV encodings.
YUV_TO_BGR = np.array(
    [[1.164, 2.018, 0, -276.9], [1.164, -0.391, -0.813, 135.5], [1.164, 0, 1.596, -222.9]]
)
_converters = threading.local()  # setting one up costs more than a frame's conversion


def decode(image: Image, input_size: Size | None = None) -> Picture:
    """With a network's `input_size`, a large JPEG is decoded only as finely as that needs."""
    name = encoding_of(image)
    if is_depth(image):
        raise FrameError(f"'{name}' is a depth image, not a camera picture")
    try:
        if isinstance(image, VideoImage):
            return _decode_video(image)
        if isinstance(image, CompressedImage):
            return _decode_compressed(image, input_size)
        return _decode_raw(image)
    except cv2.error as error:
        raise FrameError(f"a '{name}' image cannot be decoded: {error.err}") from error


def encoding_of(image: Image) -> str:
    if isinstance(image, VideoImage):
        return image.codec
    return image.format if isinstance(image, CompressedImage) else image.encoding


def video_codec_of(image: Image) -> str:
    """h264 or h265 for a packet of a video; nothing for a whole image, whatever it is called."""
    if not isinstance(image, CompressedImage) or bytes(image.data[:2]) in (b"\xff\xd8", b"\x89P"):
        return ""
    return next((codec for codec, name in VIDEO_CODECS.items() if name.search(image.format)), "")


def is_depth(image: Image) -> bool:
    return bool(DEPTH.search(encoding_of(image)))


def digest_of(image: Image) -> str:
    """Names a frame by its content, whichever bag it is in."""
    if isinstance(image, VideoImage):
        return _digest_of_video(image.frame)
    layout = replace(image, data=b"") if isinstance(image, RawImage) else image.format
    digest = hashlib.sha256(repr(layout).encode())
    digest.update(image.data)
    return digest.hexdigest()[:32]


def _digest_of_video(frame: "av.VideoFrame") -> str:
    digest = hashlib.sha256(repr((frame.width, frame.colorspace, frame.color_range)).encode())
    sample_bytes = -(-frame.format.components[0].bits // 8)
    for plane in frame.planes:
        padded = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)  # type: ignore[call-overload]
        digest.update(padded[:, : plane.width * sample_bytes].tobytes())
    return digest.hexdigest()[:32]


def size_of(image: Image) -> Size:
    if isinstance(image, VideoImage):
        return image.frame.width, image.frame.height
    return (image.width, image.height) if isinstance(image, RawImage) else peek(image.data)[1]


def peek(data: bytes | memoryview) -> tuple[str, Size]:
    """The format and size of an image file, from its header alone."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of large images, which check_size refuses
            opened = PIL.Image.open(io.BytesIO(data), formats=FILE_FORMATS)
    except PIL.Image.DecompressionBombError as error:
        raise FrameError("the image is outside the limits of size") from error
    except (OSError, ValueError) as error:
        raise FrameError(f"{len(data)} bytes that are not a JPEG, PNG or like image") from error
    check_size(*opened.size)
    return "jpeg" if opened.format in ("JPEG", "MPO") else str(opened.format).lower(), opened.size


def _decode_raw(image: RawImage) -> Picture:
    encoding = image.encoding.strip().lower()
    if encoding not in ENCODINGS:
        raise FrameError(f"the encoding '{image.encoding}' is not supported")
    check_size(image.width, image.height)
    channels, depth, conversion = ENCODINGS[encoding]
    rows = int(image.height * ROWS_PER_PIXEL_ROW.get(encoding, 1))
    row_bytes = image.width * channels * depth
    step = image.step or row_bytes
    if encoding.startswith("nv") and step * image.height == row_bytes * rows == len(image.data):
        step = row_bytes  # some drivers spread the colour planes over `step`
    if step < row_bytes:
        raise FrameError(f"step is {step}, but {image.width} {encoding} pixels need {row_bytes}")
    if len(image.data) < rows * step or (not image.step and len(image.data) != rows * step):
        raise FrameError(
            f"the image has {len(image.data)} bytes, but {image.width}x{image.height} "
            f"{encoding} with step {image.step} needs {rows * step}"
        )
    if not image.step:
        _warn_of_step_zero()
    # Of 16 bits the high byte is kept.
    first = depth - 1 if not image.is_bigendian else 0
    shape, strides = (rows, image.width, channels), (step, channels * depth, depth)
    pixels = np.ndarray(shape, np.uint8, image.data, first, strides)
    if encoding == "nv24":
        # A plane of Y, then one of U and V in turn, whose rows are twice as long.
        strides = (2 * step, 2, 1)
        uv = np.ndarray(
            (image.height, image.width, 2), np.uint8, image.data, rows * step // 3, strides
        )
        pixels = np.asarray(cv2.transform(np.dstack([pixels[: image.height], uv]), YUV_TO_BGR))
    if conversion is not None:
        pixels = np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)
    return Picture(pixels, (image.width, image.height), is_rgb=encoding in ("rgb8", "rgb16"))


def _decode_video(image: VideoImage) -> Picture:
    from av.video.reformatter import VideoReformatter

    check_size(*size_of(image))
    # One for each kind of colour, since PyAV 16's keeps the range of the frame before.
    frame, converters = image.frame, vars(_converters)
    kind = f"{frame.format.name} {frame.color_range} {frame.colorspace}"
    if kind not in converters:
        converters[kind] = VideoReformatter()
    converted = converters[kind].reformat(frame, format="bgr24")
    return Picture(converted.to_ndarray(), size_of(image))


def _decode_compressed(image: CompressedImage, input_size: Size | None) -> Picture:
    if codec := video_codec_of(image):
        raise FrameError(f"an {codec} packet cannot be decoded without those before it")
    kind, size = peek(image.data)
    jpeg = Jpeg(image.data, size) if kind == "jpeg" else None
    if "bayer" in image.format.lower() and "compressed bgr" not in image.format.lower():
        # image_transport compresses a Bayer frame as it is, as one grey plane.
        mosaic = jpeg.decode(grey=True) if jpeg else _imdecode(image, cv2.IMREAD_GRAYSCALE, kind)
        pattern = image.format.split(";")[0].strip().replace("16", "8")
        return _decode_raw(RawImage(*size, pattern, False, size[0], mosaic.tobytes()))
    if not jpeg:
        return Picture(_imdecode(image, cv2.IMREAD_COLOR, kind), size)
    factor = reduction_for(size, input_size) if input_size and jpeg.is_reducible else 1
    return Picture(jpeg.decode(factor), size, reduction=factor)


def _imdecode(image: CompressedImage, flags: int, kind: str) -> Pixels:
    # Labels and CameraInfo describe the stored pixels, so an EXIF rotation is not applied.
    pixels = cv2.imdecode(
        np.frombuffer(image.data, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION
    )
    if pixels is None:
        raise FrameError(f"the {kind} image is damaged or cut off")
    return np.asarray(pixels, np.uint8)


@cache
def _warn_of_step_zero() -> None:
    log.warning("Images arrive with step 0; reading their rows as unpadded.")
