"""Read a bag file without its index, block by block, keeping every message that is whole."""

import io
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple, Protocol

from cpod_ros.bags.storage.base import Message, Topic

DISK_BLOCK = 4096


class Channel(NamedTuple):
    id: int
    topic: Topic


class Stored(NamedTuple):
    channel: int
    time: int
    data: bytes


class Blocks(Protocol):
    """A file as parts that can be read alone: its chunks, or its database pages."""

    def offsets(self) -> Iterator[int]: ...

    def read(self, offset: int) -> Iterator[Channel | Stored | None]:
        """None stands for a message that is lost. May raise anything where the block is damaged."""


class Salvaged:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks, self.lost = blocks, 0
        self._read = lru_cache(maxsize=2)(self._whole_records)
        channels: dict[int, Topic] = {}
        places = []
        for offset in blocks.offsets():
            for index, record in enumerate(self._read(offset)):
                if isinstance(record, Channel):
                    channels.setdefault(record.id, record.topic)
                elif record:
                    places.append((record.time, offset, index, record.channel))
                else:
                    self.lost += 1
        self._places = sorted(place for place in places if place[3] in channels)
        self.lost += len(places) - len(self._places)
        self._names = {number: topic.name for number, topic in channels.items()}
        counts = Counter(place[3] for place in self._places)
        self.topics = [replace(topic, count=counts[number]) for number, topic in channels.items()]

    def messages(self, topics: Collection[str], start: int, stop: int) -> Iterator[Message]:
        for time, offset, index, channel in self._places:
            if start <= time < stop and self._names[channel] in topics:
                yield self._names[channel], time, self._read(offset)[index].data

    def _whole_records(self, offset: int) -> list[Any]:
        records = []
        try:
            for record in self._blocks.read(offset):
                records.append(record)
        except Exception:  # damaged bytes can raise anything in a parser
            records.append(None)
        return records


class FileBytes:
    """A file without the blocks of zeros that a power cut leaves at its end."""

    def __init__(self, file: BinaryIO) -> None:
        self._descriptor = file.fileno()
        self.size = stored = os.fstat(self._descriptor).st_size
        while self.size and not (last := self._last_block()).strip(b"\0"):
            self.size -= len(last)
        if self.size > stored - DISK_BLOCK:  # a few zeros are likely to be data
            self.size = stored
        elif self.size:  # the run may have begun within a message
            self.size -= len(last) - len(last.rstrip(b"\0"))

    def read(self, offset: int, length: int) -> bytes:
        """Fewer bytes where the file ends."""
        return os.pread(self._descriptor, max(min(length, self.size - offset), 0), offset)

    def number(self, offset: int, length: int) -> int:
        return int.from_bytes(self.read(offset, length), "little")

    def _last_block(self) -> bytes:
        return self.read((self.size - 1) // DISK_BLOCK * DISK_BLOCK, DISK_BLOCK)


def unpack_front(data: bytes, open_stream: Callable[[BinaryIO], Any]) -> bytes:
    """As much as a compressed stream gives before it breaks off."""
    parts, stream = [], open_stream(io.BytesIO(data))
    with suppress(Exception):  # each library has its own errors
        while part := stream.read1(DISK_BLOCK):
            parts.append(part)
    return b"".join(parts)


def take(stream: BinaryIO, length: int) -> bytes:
    data = stream.read(length)
    if len(data) < length:
        raise EOFError
    return data
