"""ROS 1 bag files."""

import bz2
import io
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame
from rosbags.rosbag1.reader import Header, Reader, ReaderError, RecordType, normalize

from cpod_ros.bags.storage.base import Message, Topic
from cpod_ros.bags.storage.salvage import Channel, FileBytes, Stored, take, unpack_front

MAGIC = b"#ROSBAG V2.0\n"
UNPACKERS: dict[str, Callable[[BinaryIO], Any]] = {"bz2": bz2.open, "lz4": lz4.frame.open}


class Ros1Index:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._reader = stack.enter_context(Reader(path))
        self.topics = [
            Topic.of_ros1(c.topic, c.msgtype, c.msgcount, c.msgdef.data)
            for c in self._reader.connections
        ]

    def messages(self, topics: Collection[str], start: int, stop: int) -> Iterator[Message]:
        if wanted := [c for c in self._reader.connections if c.topic in topics]:
            for connection, time, data in self._reader.messages(wanted, start, stop):
                yield connection.topic, time, data


class Ros1Chunks:
    def __init__(self, file: FileBytes) -> None:
        self._file = file

    def offsets(self) -> Iterator[int]:
        offset = len(MAGIC)
        with suppress(ReaderError, UnicodeDecodeError):
            while offset < self._file.size:
                header, start, length = self._record_at(offset)
                if header.get_uint8("op") == RecordType.CHUNK:
                    yield offset
                offset = start + length

    def read(self, offset: int) -> Iterator[Channel | Stored]:
        header, start, length = self._record_at(offset)
        data, compression = self._file.read(start, length), header.get_string("compression")
        data = data if compression == "none" else unpack_front(data, UNPACKERS[compression])
        stream, size = io.BytesIO(data), header.get_uint32("size") or len(data)
        while stream.tell() < size:
            header = Header.read(stream)
            if header.get_uint8("op") == RecordType.CONNECTION:
                yield Channel(header.get_uint32("conn"), _topic(header, Header.read(stream)))
            else:
                data = take(stream, int.from_bytes(take(stream, 4), "little"))
                yield Stored(header.get_uint32("conn"), header.get_time("time"), data)

    def _record_at(self, offset: int) -> tuple[Header, int, int]:
        """Its header, and where its data start and how long they are."""
        size = 4 + self._file.number(offset, 4)
        header = Header.read(io.BytesIO(self._file.read(offset, size)))
        length = self._file.number(offset + size, 4)
        if not length and header.get_uint8("op") == RecordType.CHUNK:
            length = self._file.size  # the recorder fills it in only when it closes the chunk
        return header, offset + size + 4, length


def _topic(header: Header, fields: Header) -> Topic:
    name, definition = header.get_string("topic"), fields.get_string("message_definition")
    return Topic.of_ros1(normalize(name), fields.get_string("type"), 0, definition)
