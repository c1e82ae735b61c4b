"""MCAP files, of any profile."""

import io
import struct
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader

from cpod_ros.bags.storage.base import ROS1, Message, NoIndex, Topic
from cpod_ros.bags.storage.salvage import Channel, FileBytes, Stored, take, unpack_front

MAGIC = b"\x89MCAP0\r\n"
RECORD = struct.Struct("<BQ")  # opcode and length
CHUNK = struct.Struct("<16xQII")  # unpacked size, its CRC, and the length of the compression's name
UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"zstd": lambda packed: zstandard.ZstdDecompressor().stream_reader(packed),
    b"lz4": lz4.frame.open,
}


class McapIndex:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        file = stack.enter_context(path.open("rb"))
        self._reader = SeekingReader(file, validate_crcs=True)
        file.seek(-len(MAGIC), io.SEEK_END)
        if file.read() != MAGIC:
            raise EOFError("it has no end")
        summary = self._reader.get_summary()
        if not summary or not summary.statistics or not summary.chunk_indexes:
            raise NoIndex
        counts, channels = summary.statistics.channel_message_counts, summary.channels.values()
        self.topics = [
            _topic(channel, summary.schemas, counts.get(channel.id, 0)) for channel in channels
        ]
        if sum(topic.count for topic in self.topics) != summary.statistics.message_count or any(
            channel.schema_id and channel.schema_id not in summary.schemas for channel in channels
        ):
            raise NoIndex

    def messages(self, topics: Collection[str], start: int, stop: int) -> Iterator[Message]:
        found = self._reader.iter_messages(list(topics), starting_at=start, ending_before=stop)
        return ((channel.topic, message.log_time, message.data) for _, channel, message in found)


class McapChunks:
    def __init__(self, file: FileBytes) -> None:
        self._file = file
        self._schemas: dict[int, records.Schema] = {}

    def offsets(self) -> Iterator[int]:
        offset = len(MAGIC)
        while (opcode := self._file.number(offset, 1)) not in (0, Opcode.FOOTER):
            if opcode in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.MESSAGE, Opcode.CHUNK):
                yield offset
            offset += RECORD.size + self._file.number(offset + 1, 8)
            if offset >= self._file.size:
                return

    def read(self, offset: int) -> Iterator[Channel | Stored]:
        record = self._file.read(offset, RECORD.size + self._file.number(offset + 1, 8))
        if record[0] != Opcode.CHUNK:
            return self._parse(record, len(record))
        size, crc, name_length = CHUNK.unpack_from(record, RECORD.size)
        body = io.BytesIO(record[RECORD.size + CHUNK.size :])
        compression = take(body, name_length)
        length = int.from_bytes(take(body, 8), "little")
        data = body.read(length)
        is_all_there = len(data) == length
        data = unpack_front(data, UNPACKERS[compression]) if compression else data
        if is_all_there and crc and zlib.crc32(data) != crc:
            raise ValueError("any of its messages may have changed")
        return self._parse(data, size)

    def _parse(self, data: bytes, size: int) -> Iterator[Channel | Stored]:
        stream = io.BytesIO(data)
        while stream.tell() < size:
            opcode, length = RECORD.unpack(take(stream, RECORD.size))
            body = ReadDataStream(io.BytesIO(take(stream, length)))
            if opcode == Opcode.SCHEMA:
                schema = records.Schema.read(body)
                self._schemas[schema.id] = schema
            elif opcode == Opcode.CHANNEL:
                channel = records.Channel.read(body)
                yield Channel(channel.id, _topic(channel, self._schemas, 0))
            elif opcode == Opcode.MESSAGE:
                message = records.Message.read(body, length)
                yield Stored(message.channel_id, message.log_time, message.data)
            elif not opcode:
                raise ValueError("zeros in place of a record")


def _topic(channel: records.Channel, schemas: dict[int, records.Schema], count: int) -> Topic:
    schema = schemas.get(channel.schema_id)
    kind = schema.name if schema else "unknown"
    definition = ""
    if schema and schema.encoding in ("ros1msg", "ros2msg"):
        definition = schema.data.decode(errors="replace")
    if channel.message_encoding == ROS1:
        return Topic.of_ros1(channel.topic, kind, count, definition)
    return Topic(channel.topic, kind, count, definition, channel.message_encoding)
