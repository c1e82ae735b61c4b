"""A camera's messages in turn, so that H.264 and H.265 packets become whole frames.

A video frame is a change to earlier ones. After a loss it would show what is no longer there,
so frames are refused until the decoder has started afresh from a key frame.
"""

import re
from collections import deque
from dataclasses import dataclass, replace
from itertools import count, dropwhile
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from cpod_ros.images.decoder import PICTURE, CutOff, Decoder
from cpod_ros.images.encodings import CompressedImage, Image, VideoImage, video_codec_of
from cpod_ros.images.h264 import FrameNumbers
from cpod_ros.messages.cdr import Header
from cpod_ros.support.errors import FrameError

if TYPE_CHECKING:
    import av

T = TypeVar("T")
MAX_REORDERING = 16  # frames that either standard lets a decoder hold back
MAX_PAUSE = 8  # frame periods; H.264's frame numbers may repeat after 16
MARKS_H265_LOSS = (62,)  # the libavcodec of FFmpeg 8
# A key frame after which no picture builds on any from before it.
CLEAN_START = {
    "h264": re.compile(rb"\x00\x00\x01[\x25\x45\x65]"),
    "h265": re.compile(rb"\x00\x00\x01[\x26\x28]"),
}
START_CODE = re.compile(rb"\x00{2,}\x01")
NO_KEY_FRAME, LOST = "the video has had no key frame yet", "a video packet was lost"
DAMAGED = "a video packet is damaged"
SHUFFLED = "the video has B-frames, but its stamps are in the order of sending; turn B-frames off"


@dataclass(frozen=True)
class Arrival(Generic[T]):
    """One message of a camera: a whole frame, or why it gives none."""

    time: T  # when the message came, on the caller's clock
    header: Header | None
    image: Image | None = None
    failure: str = ""

    def read(self) -> tuple[Header, Image]:
        if self.header is None or self.image is None:
            raise FrameError(self.failure)
        return self.header, self.image


def holds_a_frame(image: Image) -> bool:
    """False for a video packet of parameters alone, as some encoders send before a key frame."""
    codec = video_codec_of(image)
    if not codec or not isinstance(image, CompressedImage) or not START_CODE.match(image.data):
        return True
    return bool(PICTURE[codec].search(image.data))


class Frames(Generic[T]):
    """Give it every message of one topic, in order. A still image passes straight through."""

    def __init__(self) -> None:
        self._video: _Video[T] | None = None

    @property
    def is_video(self) -> bool:
        return self._video is not None

    def take(self, time: T, header: Header, image: Image) -> list[Arrival[T]]:
        """The frames that are complete now. With B-frames they come later than their packets."""
        arrival = Arrival(time, header, image)
        codec = video_codec_of(image)
        ended = self.finish() if self._video and self._video.codec != codec else []
        if not codec:
            return [*ended, arrival]
        assert isinstance(image, CompressedImage)
        self._video = self._video or _Video(codec)
        return ended + self._video.decode(arrival, bytes(image.data))

    def miss(self) -> list[Arrival[T]]:
        """Call when a message is known to be lost or unreadable."""
        return self._video.start_afresh(LOST) if self._video else []

    def finish(self) -> list[Arrival[T]]:
        video, self._video = self._video, None
        return video.finish() if video else []


class _Video(Generic[T]):
    def __init__(self, codec: str) -> None:
        import av  # slow, and most cameras never need it

        self.codec = codec
        self._av: Any = av
        self._decoder = Decoder(codec)
        self._numbers, self._rhythm = FrameNumbers(), _Rhythm()
        self._counter = count()
        self._waiting: dict[int, tuple[Arrival[T], int]] = {}  # with the packet's bytes
        self._cause = NO_KEY_FRAME  # why frames are refused; empty once one is whole
        self._had_clean_start = False

    def decode(self, arrival: Arrival[T], data: bytes) -> list[Arrival[T]]:
        if self.codec == "h265" and self._av.library_versions["libavcodec"] < MARKS_H265_LOSS:
            cause = "H.265 needs PyAV 16 or later, as older ones hide a loss: pip install -U av"
            return [replace(arrival, image=None, failure=cause)]
        is_whole = self.codec != "h264" or self._numbers.follows(data)
        done = [] if is_whole else self.start_afresh(LOST)
        if not START_CODE.match(data):
            cause = f"an {self.codec} packet is empty, or not in Annex B form (with start codes)"
            return [*done, *self.start_afresh(cause), self._refused(arrival)]
        number = next(self._counter)
        self._had_clean_start |= bool(self._cause and CLEAN_START[self.codec].search(data))
        has_picture = holds_a_frame(arrival.read()[1])
        if has_picture:
            self._waiting[number] = arrival, len(data)
        try:
            done += self._matched(self._decoder.decode(data, number))
        except CutOff:
            return done + self.start_afresh(DAMAGED)
        except self._av.FFmpegError:
            # It also complains of parameters alone, which it keeps, and with B-frames of the
            # pictures that it lacks from before a key frame.
            may_lack = self._cause and self._decoder.has_b_frames and not self._had_clean_start
            if has_picture and not may_lack:
                return done + self.start_afresh(self._cause or DAMAGED)
        held_back = MAX_REORDERING * self._decoder.has_b_frames
        skipped = [earlier for earlier in self._waiting if earlier + held_back <= number]
        return done + [self._refused(self._waiting.pop(each)[0]) for each in skipped]

    def start_afresh(self, cause: str) -> list[Arrival[T]]:
        """The decoder forgets its pictures, and marks all that would have needed them."""
        self._decoder.forget_pictures()
        self._rhythm.interrupt()
        self._had_clean_start = False
        self._cause, waiting, self._waiting = cause, self._waiting, {}
        return [self._refused(arrival) for arrival, _ in waiting.values()]

    def finish(self) -> list[Arrival[T]]:
        try:
            rest = self._decoder.finish()
        except (self._av.FFmpegError, CutOff):
            rest = []
        # It does not mark the frames that it gives out at the end.
        done = self._matched(list(dropwhile(lambda f: self._cause and not f.key_frame, rest)))
        return done + self.start_afresh(self._cause)

    def _matched(self, frames: list["av.VideoFrame"]) -> list[Arrival[T]]:
        done = []
        for frame in frames:
            if frame.pts not in self._waiting:
                continue
            arrival, size = self._waiting.pop(frame.pts)
            assert arrival.header
            skips = self._rhythm.breaks(arrival.header.stamp, frame.key_frame)
            if self._decoder.has_b_frames and self._rhythm.is_shuffled:
                done.append(replace(arrival, image=None, failure=SHUFFLED))
            elif skips:
                done += self.start_afresh("the video's stamps skip, so packets may be lost")
                done.append(self._refused(arrival))
            elif frame.is_corrupt:
                done.append(self._refused(arrival))
            else:
                self._cause = ""
                done.append(replace(arrival, image=VideoImage(self.codec, frame, size)))
        return done

    def _refused(self, arrival: Arrival[T]) -> Arrival[T]:
        cause = f"{self._cause or LOST}; waiting for a key frame"
        return replace(arrival, image=None, failure=cause)


class _Rhythm:
    """The stamps show a loss so long that the frame numbers have come round again.

    That takes 16 frames, or all from one key frame to the next.
    """

    def __init__(self) -> None:
        self._last: int | None = None
        self._gaps: deque[int] = deque(maxlen=2 * MAX_REORDERING)
        self._unjudged = 0  # the longest gap since the key frame, while no period was known
        self._since_key = self._key_interval = 0

    @property
    def is_shuffled(self) -> bool:
        return min(self._gaps, default=0) < 0

    def interrupt(self) -> None:
        self._last, self._unjudged = None, 0

    def breaks(self, stamp: int, is_key: bool) -> bool:
        last, self._last = self._last, stamp
        self._since_key += 1
        if is_key:
            self._key_interval, self._since_key, self._unjudged = self._since_key, 0, 0
        if last is None or is_key:
            return False
        self._gaps.append(stamp - last)
        gap = max(abs(stamp - last), self._unjudged)
        self._unjudged = gap if len(self._gaps) == 1 else 0
        others = sorted(self._gaps)[:-1]
        period = sum(others) / max(len(others), 1)
        frames = min(max(self._key_interval, self._since_key, 2), MAX_PAUSE)
        return 0 < period * (frames + 0.5) < gap
