"""Open the files of a ROS 1 or ROS 2 bag, whole or damaged, and never write beside them."""

import logging
import shutil
import sqlite3
import struct
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2

from cpod_ros.errors import RecordingError, one_line
from cpod_ros.files import MEGABYTE, natural_order

log = logging.getLogger(__name__)

MAX_METADATA_BYTES = 16 * MEGABYTE
Message = tuple[str, int, bytes]  # topic, time of recording, serialized data


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    count: int
    definition: str  # in .msg syntax, where the bag carries one


class Storage(Protocol):
    topics: list[Topic]

    def messages(
        self, topics: Collection[str], start: int | None, stop: int | None
    ) -> Iterator[Message]:
        """Those recorded from `start` up to, not including, `stop`."""


def is_ros1(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith((".bag", ".bag.active"))


def open_storages(path: Path, stack: ExitStack) -> list[Storage]:
    if not path.exists():
        raise RecordingError(f"{path}: no such file or folder")
    if is_ros1(path):
        return [Indexed(stack.enter_context(rosbag1.Reader(path)))]
    if path.is_file():
        if path.name == "metadata.yaml":
            return open_storages(path.parent, stack)
        if path.suffix not in (".db3", ".mcap"):
            raise RecordingError(f"{path}: not a bag (a .bag, .db3 or .mcap file, or a folder)")
        return [_open_file(path, stack)]
    files = natural_order(file for file in path.iterdir() if file.suffix in (".db3", ".mcap"))
    metadata, trouble = path / "metadata.yaml", "it has no metadata.yaml"
    if metadata.is_file() and metadata.stat().st_size > MAX_METADATA_BYTES:
        trouble = "its metadata.yaml is too large"
    elif metadata.is_file():
        try:
            return [Indexed(stack.enter_context(rosbag2.Reader(path)))]
        except Exception as error:  # a damaged file can raise anything in rosbags
            trouble = one_line(error)
    if not files:
        raise RecordingError(f"{path}: not a readable bag: {trouble}")
    storages = [_open_file(file, stack) for file in files]
    count = sum(topic.count for storage in storages for topic in storage.topics)
    log.warning("%s: read %d whole messages from its files, since: %s", path, count, trouble)
    return storages


def _open_file(path: Path, stack: ExitStack) -> Storage:
    journal = path.with_name(f"{path.name}-wal")
    if journal.is_file() and journal.stat().st_size:
        # The last messages before a power cut are in the journal; merge it in a copy.
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for file in (path, journal):
            shutil.copyfile(file, scratch / file.name)
        path = scratch / path.name
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA journal_mode=DELETE")
    try:
        return Indexed(stack.enter_context(rosbag2.Reader(path)))
    except Exception:
        if path.suffix != ".mcap":
            raise
    return ScannedMcap(path)


class Indexed:
    def __init__(self, reader: Any) -> None:
        self._reader = reader
        # Ask the files, not metadata.yaml: where their QoS differ, rosbags finds no message.
        files = getattr(getattr(reader, "storage", None), "storages", [reader])
        self._connections = [connection for file in files for connection in file.connections]
        self.topics = [
            Topic(c.topic, c.msgtype, c.msgcount, c.msgdef.data * (c.msgdef.format.name == "MSG"))
            for c in self._connections
        ]

    def messages(
        self, topics: Collection[str], start: int | None, stop: int | None
    ) -> Iterator[Message]:
        if wanted := [c for c in self._connections if c.topic in topics]:
            for connection, time, data in self._reader.messages(wanted, start, stop):
                yield connection.topic, time, data


class ScannedMcap:
    """An MCAP file read from the front, for as far as it is whole."""

    def __init__(self, path: Path) -> None:
        self._path, self._cut_off = path, False
        schemas, self._channels, counts = {}, {}, Counter[int]()
        for record in self._records():
            if isinstance(record, records.Schema):
                schemas[record.id] = record
            elif isinstance(record, records.Channel):
                self._channels[record.id] = record
            elif isinstance(record, records.Message):
                counts[record.channel_id] += 1
        if self._cut_off and not counts:
            raise RecordingError(f"{path}: not MCAP, or cut off before its first whole message")
        if self._cut_off:
            log.warning("%s: cut off; %d messages are whole and were read", path, counts.total())
        self.topics = []
        for channel in self._channels.values():
            schema = schemas.get(channel.schema_id)
            if schema and channel.message_encoding == "cdr":
                definition = schema.data.decode(errors="replace") * (schema.encoding == "ros2msg")
                self.topics.append(
                    Topic(channel.topic, schema.name, counts[channel.id], definition)
                )

    def messages(
        self, topics: Collection[str], start: int | None, stop: int | None
    ) -> Iterator[Message]:
        for record in self._records():
            if isinstance(record, records.Message) and record.channel_id in self._channels:
                topic, time = self._channels[record.channel_id].topic, record.log_time
                if topic in topics and (start or 0) <= time and (stop is None or time < stop):
                    yield topic, time, record.data

    def _records(self) -> Iterator[Any]:
        with self._path.open("rb") as file:
            try:
                yield from StreamReader(_WholeReads(file), validate_crcs=True).records  # type: ignore[arg-type]
            except (McapError, struct.error, EOFError, ValueError):
                self._cut_off = True


class _WholeReads:
    """mcap would hand out the last message of a cut-off file with half of its bytes."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        data: bytes = self._file.read(size)
        if len(data) < size:
            raise EOFError
        return data
