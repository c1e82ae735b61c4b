"""A bag's frames with their boxes, in the order of recording and a window at a time."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from cpod_ros.bags.bag import Bag
from cpod_ros.bags.decoding import frames_of
from cpod_ros.bags.topic_choice import choose_image_topic
from cpod_ros.dataset.detecting.cache import Observation
from cpod_ros.dataset.detecting.detecting import Detecting
from cpod_ros.dataset.detecting.observe import observation_of
from cpod_ros.dataset.pairing.recording import RecordedFrame, Recording
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.dataset.pairing.video_check import Footage
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.images.encodings import size_of
from cpod_ros.margins.margins import Margins
from cpod_ros.messages.cdr import BoxMessage, Header
from cpod_ros.step.from_boxes import BoxFrame
from cpod_ros.step.from_images import ImageFrame
from cpod_ros.step.recorded_node import FrameAndImage, PendingFrame
from cpod_ros.support.errors import FrameError

WINDOW = 2048  # frames: enough for 64 workers, and all that is held in memory


def detected_boxes(
    bag: Bag, topics: Topics, detecting: Detecting, margins: Margins
) -> Iterator[PendingFrame]:
    topic = choose_image_topic(bag, topics.image)
    recording = Recording(bag.path, topic, None, [], [], [], [], Counter(), (0, 0), Footage())
    arrivals = frames_of(bag, topic, f"Auditing {bag.path.name}")
    while True:
        window: list[tuple[RecordedFrame, Observation | str | None]] = []
        wanted: dict[int, RecordedFrame] = {}
        for arrival in islice(arrivals, WINDOW):
            try:
                header, image = arrival.read()
                margins.check_resolution(size_of(image))
                frame = RecordedFrame.of(arrival)
                # The cache and the fleet know a frame by its stamp, so a repeat is detected here.
                if wanted.setdefault(frame.stamp, frame) is frame:
                    window.append((frame, None))
                else:
                    repeat = ImageFrame.prepare(header, image, Letterbox(detecting.detector.input))
                    window.append((frame, observation_of(repeat, detecting.detector)))
            except FrameError as error:
                window.append((RecordedFrame(0, arrival.time), str(error)))
        if not window:
            return
        observed = detecting.observations([(recording, list(wanted.values()))], None)
        by_stamp = {stamp: seen for _, stamp, seen in observed}
        if bag.path in detecting.failures:
            raise detecting.failures[bag.path]
        for frame, seen in window:
            yield frame.time, partial(_as_received, frame, seen or by_stamp[frame.stamp])


def _as_received(frame: RecordedFrame, seen: Observation | str) -> FrameAndImage:
    if isinstance(seen, str):
        raise FrameError(seen)
    header = Header(frame.stamp, "")
    message = BoxMessage(header, seen.detections, [])
    return BoxFrame(
        header, frame.size, seen.appearance, message, compression=frame.compression
    ), None
