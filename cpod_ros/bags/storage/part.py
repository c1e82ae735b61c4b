"""One file of a bag: read by its index while that works, and salvaged from where it does not."""

import logging
import shutil
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import zstandard

from cpod_ros.bags.storage import mcap, ros1, sqlite, sqlite_pages
from cpod_ros.bags.storage.base import CDR, Message, NoIndex, Storage, count_of
from cpod_ros.bags.storage.salvage import Blocks, FileBytes, Salvaged
from cpod_ros.support.errors import RecordingError, one_line
from cpod_ros.support.files import MEGABYTE, scratch_folder

log = logging.getLogger(__name__)

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAX_MESSAGE_BYTES = 512 * MEGABYTE
FORMATS: dict[bytes, tuple[Callable[[Path, ExitStack], Storage], Callable[[FileBytes], Blocks]]] = {
    sqlite.MAGIC: (sqlite.SqliteIndex, sqlite_pages.SqlitePages),
    mcap.MAGIC: (mcap.McapIndex, mcap.McapChunks),
    ros1.MAGIC: (ros1.Ros1Index, ros1.Ros1Chunks),
}


class NothingWhole(RecordingError):
    """No error while the bag's other files have messages."""


class Part:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path, self._plain, self._stack = path, path, stack
        self.damage = ""  # a warning, if the file is not whole
        start = _start_of(path)
        if start.startswith(ZSTD_MAGIC):
            start = _start_of(self._unpack())
        magic = next((magic for magic in FORMATS if start.startswith(magic)), None)
        if magic is None:
            cause = "not a ROS 1, SQLite or MCAP bag" if start.strip(b"\0") else "it holds no data"
            raise NothingWhole(f"{path}: cannot be read: {cause}")
        indexed, self._blocks = FORMATS[magic]
        if magic == sqlite.MAGIC:
            try:
                self._plain = sqlite.with_journal_merged(self._plain, stack)
            except sqlite3.DatabaseError as error:
                log.warning("%s: the messages in its -wal file cannot be read: %s", path, error)
        try:
            self._storage = indexed(self._plain, stack)
        except NoIndex:
            self._salvage(None)
        except Exception as error:  # a damaged file can raise anything in its reader
            self._salvage(error)
        self.topics = self._storage.topics

    def messages(self, topics: Collection[str], start: int, stop: int) -> Iterator[Message]:
        # Without metadata, only its first bytes show that a message is compressed; CDR's differ.
        in_cdr = {topic.name for topic in self.topics if topic.encoding == CDR}
        for topic, time, data in self._stored(topics, start, stop):
            if topic in in_cdr and data[:4] == ZSTD_MAGIC:
                with suppress(zstandard.ZstdError, MemoryError):  # it fails later, as one bad frame
                    data = zstandard.decompress(data, MAX_MESSAGE_BYTES)
            yield topic, time, data

    def _stored(self, topics: Collection[str], start: int, stop: int) -> Iterator[Message]:
        storage, given = self._storage, Counter[str]()  # `given` counts those at the time `start`
        try:
            for topic, time, data in storage.messages(topics, start, stop):
                if time != start:
                    start, given = time, Counter()
                given[topic] += 1
                yield topic, time, data
            return
        except Exception as error:  # damage behind a sound index shows only now
            if isinstance(storage, Salvaged):
                raise
            self._salvage(error)
        log.warning("%s", self.damage)
        for topic, time, data in self._storage.messages(topics, start, stop):
            if time == start and given[topic]:
                given[topic] -= 1
            else:
                yield topic, time, data

    def _salvage(self, error: Exception | None) -> None:
        file = self._stack.enter_context(self._plain.open("rb"))
        self._storage = salvaged = Salvaged(self._blocks(FileBytes(file)))
        if not error and not salvaged.lost:
            return
        whole = count_of(salvaged)
        if not whole:
            cause = f" ({one_line(error)})" if error else ""
            raise NothingWhole(f"{self.path}: is damaged or cut off; no message is whole{cause}")
        self.damage = f"{self.path}: damaged or cut off; {whole} messages are whole and were read"
        if salvaged.lost:
            self.damage += f", and at least {salvaged.lost} are lost"

    def _unpack(self) -> Path:
        self._plain = self._stack.enter_context(scratch_folder()) / "unpacked"
        try:
            with self.path.open("rb") as packed, self._plain.open("wb") as plain:
                stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
                shutil.copyfileobj(stream, plain)
        except zstandard.ZstdError as error:
            self.damage = f"{self.path}: damaged, and read as far as it unpacks ({one_line(error)})"
        except OSError as error:
            place = self._plain.parents[2]
            raise RecordingError(
                f"{self.path}: cannot be unpacked in {place} ({error.strerror}); TMPDIR sets where"
            ) from error
        return self._plain


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(max(map(len, FORMATS)))
