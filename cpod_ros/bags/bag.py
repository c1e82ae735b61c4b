"""A bag's topics, and their messages as bytes."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from cpod_ros.bags.storage.base import END_OF_TIME, ROS1, Message, Topic
from cpod_ros.bags.storage.opening import open_parts
from cpod_ros.bags.storage.part import Part
from cpod_ros.messages import message_types
from cpod_ros.support.errors import CpodError, RecordingError, one_line
from cpod_ros.support.progress import progress

IMAGE_TYPES = message_types.CAMERAS
IMAGE_TOPIC = "/camera/image_raw"
CAMERA_INFO_TOPIC = "/camera/camera_info"
TRUTH_TOPIC = "/ground_truth"
DETECTIONS_TOPIC = "/detections"
ATTRIBUTES_TOPIC = "/frame_attributes"


@contextmanager
def open_bag(path: Path) -> Iterator["Bag"]:
    with ExitStack() as stack:
        with _naming(path):
            parts, lost = open_parts(path, stack)
        yield Bag(path, parts, lost)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except CpodError:
        raise
    except Exception as error:  # a damaged file can raise anything in its reader
        raise RecordingError(f"{path}: cannot be read: {one_line(error)}") from error


class Bag:
    def __init__(self, path: Path, parts: Sequence[Part], lost_parts: int = 0) -> None:
        self.path, self._parts, self._lost_parts = path, parts, lost_parts
        self.topics: dict[str, Topic] = {}
        for topic in (topic for part in parts for topic in part.topics):
            earlier = self.topics.get(topic.name, replace(topic, count=0))
            self.topics[topic.name] = replace(earlier, count=earlier.count + topic.count)

    def messages(
        self, topics: Collection[str], start: int | None = None, stop: int | None = None
    ) -> Iterator[Message]:
        start = -END_OF_TIME if start is None else start
        stop = END_OF_TIME if stop is None else stop
        with _naming(self.path):
            for part in self._parts:
                yield from part.messages(topics, start, stop)

    def read(self, topic: str, activity: str = "") -> Iterator[tuple[int, bytes]]:
        """One topic's times and messages. With an `activity`, slow reading shows its progress."""
        messages = self.messages([topic])
        shown = progress(messages, activity, self.topics[topic].count) if activity else messages
        return ((time, data) for _, time, data in shown)

    @property
    def damaged_files(self) -> int:
        """Some damage shows only while messages are read, so ask afterwards."""
        return self._lost_parts + sum(bool(part.damage) for part in self._parts)

    def runs_on(self, first: int, last: int) -> tuple[int, int]:
        """For how long it was recording, on any topic, before `first` and after `last`."""
        start = next((time for _, time, _ in self.messages(self.topics, stop=first)), first)
        end = max((time for _, time, _ in self.messages(self.topics, start=last)), default=last)
        return first - start, end - last

    def span(self) -> tuple[int, int] | None:
        """The times of its first and last image or boxes, found without reading those between."""
        topics = self.topics_of([*IMAGE_TYPES, *message_types.DETECTIONS])

        def next_from(start: int | None) -> int | None:
            return next((time for _, time, _ in self.messages(topics, start)), None)

        if (first := next_from(None)) is None:
            return None
        last, step = first, 10**9
        while step >= 10**9:
            later = next_from(min(last + step, END_OF_TIME))
            last, step = (last, step // 4) if later is None else (later, step * 2)
        return first, max(time for _, time, _ in self.messages(topics, last))

    def topics_of(self, kinds: Collection[str]) -> list[str]:
        usable = (topic for topic in self.topics.values() if topic.count and topic.is_readable)
        return [topic.name for topic in usable if topic.type in kinds]

    def is_ros1(self, topic: str) -> bool:
        return self.topics[topic].encoding == ROS1
