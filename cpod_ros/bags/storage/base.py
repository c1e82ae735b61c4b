"""What every format of bag file offers."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

from rosbags.typesys.msg import normalize_msgtype

CDR, ROS1 = "cdr", "ros1"
END_OF_TIME = 2**63 - 1
Message = tuple[str, int, bytes]  # topic, time of recording, serialized data


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    count: int
    definition: str  # in .msg syntax, where the bag carries one
    encoding: str  # how its messages are serialized

    @classmethod
    def of_ros1(cls, name: str, kind: str, count: int, definition: str) -> "Topic":
        return cls(name, normalize_msgtype(kind), count, definition, ROS1)

    @property
    def is_readable(self) -> bool:
        return self.encoding in (CDR, ROS1)


class Storage(Protocol):
    topics: list[Topic]

    def messages(self, topics: Collection[str], start: int, stop: int) -> Iterator[Message]:
        """Those recorded from `start` up to, not including, `stop`, in that order."""


class NoIndex(Exception):
    """A sound file that can only be read from the front."""


def count_of(storage: Storage) -> int:
    return sum(topic.count for topic in storage.topics)
