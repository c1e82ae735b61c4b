"""A bag's frames with their boxes, in the order of recording and a window at a time."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from cpod_ros.appearance import Appearance
from cpod_ros.conformal.margins import Margins
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.errors import FrameError
from cpod_ros.offline.detecting import Detecting
from cpod_ros.offline.detecting.cache import Observation
from cpod_ros.offline.pairing import Topics
from cpod_ros.offline.pairing.recording import RecordedFrame, Recording
from cpod_ros.offline.pairing.video_check import Looks
from cpod_ros.offline.replay import Received, RecordedBoxes, Unread
from cpod_ros.recordings.bags.reader import Bag
from cpod_ros.recordings.cdr import BoxMessage, Header
from cpod_ros.recordings.images import Image, decode, size_of
from cpod_ros.step.from_boxes import BoxFrame

WINDOW = 2048  # frames: enough for 64 workers, and all that is held in memory


def recorded_boxes(bag: Bag, topics: Topics) -> Iterator[Unread]:
    return RecordedBoxes(bag, topics).unread(f"Auditing {bag.path.name}")


def detected_boxes(
    bag: Bag, topics: Topics, detecting: Detecting, margins: Margins
) -> Iterator[Unread]:
    topic = bag.image_topic(topics.image)
    recording = Recording(bag.path, topic, None, [], [], [], [], Counter(), (0, 0), Looks())
    arrivals = bag.frames(topic, f"Auditing {bag.path.name}")
    while True:
        window: list[tuple[RecordedFrame, Observation | str | None]] = []
        wanted: dict[int, RecordedFrame] = {}
        for arrival in islice(arrivals, WINDOW):
            try:
                image = arrival.read()[1]
                margins.check_resolution(size_of(image))
                frame = RecordedFrame.of(arrival)
                # The cache and the fleet know a frame by its stamp, so a repeat is detected here.
                is_repeat = wanted.setdefault(frame.stamp, frame) is not frame
                window.append((frame, _observe(image, detecting.detector) if is_repeat else None))
            except FrameError as error:
                window.append((RecordedFrame(0, arrival.time), str(error)))
        if not window:
            return
        sightings = detecting.observations([(recording, list(wanted.values()))], None)
        by_stamp = {stamp: seen for _, stamp, seen in sightings}
        if bag.path in detecting.failures:
            raise detecting.failures[bag.path]
        for frame, seen in window:
            yield frame.time, partial(_as_received, frame, seen or by_stamp[frame.stamp])


def _observe(image: Image, detector: Detector) -> Observation:
    letterbox = Letterbox(detector.input).fill(decode(image, detector.input.size))
    return Observation(detector.detect(letterbox), Appearance.of(letterbox.window))


def _as_received(frame: RecordedFrame, seen: Observation | str) -> Received:
    if isinstance(seen, str):
        raise FrameError(seen)
    header = Header(frame.stamp, "")
    message = BoxMessage(header, seen.detections, [])
    return BoxFrame(
        header, frame.size, seen.appearance, message, compression=frame.compression
    ), None
