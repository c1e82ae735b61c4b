"""The rows of a damaged .db3, found page by page (https://sqlite.org/fileformat2.html).

SQLite itself reaches a row only through the tree above it, which is written last and lost first.
"""

import io
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from cpod_ros.bags.storage.base import Topic
from cpod_ros.bags.storage.salvage import Channel, FileBytes, Stored, take

TABLE_LEAF = 13
INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}  # by serial type
CONSTANTS = {0: None, 8: 0, 9: 1}
FIRST_STRING = 12  # even serial types from here on are blobs, odd ones text
DEFINITION_ENCODINGS = ("ros2msg", "ros2idl", "unknown", "")


class SqlitePages:
    def __init__(self, file: FileBytes) -> None:
        self._file = file
        stated = int.from_bytes(file.read(16, 2), "big")
        self._page_size = 65536 if stated == 1 else max(stated, 512)
        self._usable = self._page_size - file.number(20, 1)
        self._channels: dict[int, list[str]] = {}
        self._definitions: dict[str, str] = {}
        self._pages_of_rows: dict[int, int] = {}

    def offsets(self) -> Iterator[int]:
        pages = range(self._page_size, self._file.size, self._page_size)
        yield from (offset for offset in pages if self._file.number(offset, 1) == TABLE_LEAF)
        yield 0  # stands for the topics, whose definitions may have come on any page

    def read(self, offset: int) -> Iterator[Channel | Stored | None]:
        if not offset:
            for number, (name, kind, encoding) in self._channels.items():
                definition = self._definitions.get(kind, "")
                yield Channel(number, Topic(name, kind, 0, definition, encoding))
            return
        # A page does not name its table, but each table has rows of its own shape.
        for number, row in self._rows(offset):
            match row:
                case None:
                    yield None
                case [None, int(channel), int(time), bytes(data)]:
                    # A freed page can hold a stale copy.
                    if self._pages_of_rows.setdefault(number, offset) == offset:
                        yield Stored(channel, time, data)
                case [None, str(kind), str(encoding), str(text), *_] if (
                    encoding in DEFINITION_ENCODINGS
                ):
                    self._definitions[kind] = text if encoding == "ros2msg" else ""
                case [None, str(name), str(kind), str(encoding), *_]:
                    self._channels[number] = [name, kind, encoding]

    def _rows(self, offset: int) -> Iterator[tuple[int, list[Any] | None]]:
        """Each row's id and its values, or None if a part of it is lost."""
        page = self._file.read(offset, self._page_size)
        (count,) = struct.unpack_from(">H", page, 3)
        cell = io.BytesIO(page)
        for start in struct.unpack_from(f">{count}H", page, 8):
            cell.seek(start)
            try:
                size, number = _varint(cell), _varint(cell)
                yield number, _values(self._payload(cell, size))
            except (EOFError, KeyError, UnicodeDecodeError):
                yield 0, None

    def _payload(self, cell: BinaryIO, size: int) -> bytes:
        """What does not fit the cell follows in a chain of overflow pages."""
        most, least = self._usable - 35, (self._usable - 12) * 32 // 255 - 23
        if size <= most:
            return take(cell, size)
        if size > self._file.size:
            raise EOFError
        local = least + (size - least) % (self._usable - 4)
        payload = bytearray(take(cell, local if local <= most else least))
        following = int.from_bytes(take(cell, 4), "big")
        while left := size - len(payload):
            if not following:
                raise EOFError
            page = io.BytesIO(self._file.read((following - 1) * self._page_size, self._usable))
            following = int.from_bytes(take(page, 4), "big")
            payload += take(page, min(left, self._usable - 4))
        return bytes(payload)


def _values(payload: bytes) -> list[Any]:
    record, kinds = io.BytesIO(payload), []
    header_size = _varint(record)
    while record.tell() < header_size:
        kinds.append(_varint(record))
    return [_value(record, kind) for kind in kinds]


def _value(record: BinaryIO, kind: int) -> int | bytes | str | None:
    if kind >= FIRST_STRING:
        data = take(record, (kind - FIRST_STRING) // 2)
        return data.decode() if kind % 2 else data
    if kind in INTEGER_BYTES:
        return int.from_bytes(take(record, INTEGER_BYTES[kind]), "big", signed=True)
    return CONSTANTS[kind]


def _varint(stream: BinaryIO) -> int:
    value = 0
    for _ in range(8):
        (byte,) = take(stream, 1)
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            return value
    return value << 8 | take(stream, 1)[0]
