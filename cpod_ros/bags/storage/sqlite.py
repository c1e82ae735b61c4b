"""ROS 2's .db3 files, read through SQLite."""

import os
import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from cpod_ros.bags.storage.base import Message, Topic
from cpod_ros.bags.storage.salvage import FileBytes
from cpod_ros.support.files import scratch_folder

MAGIC = b"SQLite format 3\0"
MAX_PATH_BYTES = 500  # SQLite allows 512, with the suffix of its journal


def is_too_long_for_sqlite(path: Path) -> bool:
    return len(bytes(path.resolve())) > MAX_PATH_BYTES


def with_journal_merged(path: Path, stack: ExitStack) -> Path:
    """The last messages before a power cut are in the write-ahead log; merge it in a copy."""
    journal = Path(f"{path.resolve()}-wal")
    # Path.is_file would raise where the suffix makes the name too long.
    has_journal = os.path.isfile(journal) and journal.stat().st_size > 0  # noqa: PTH113
    if not has_journal and not is_too_long_for_sqlite(path):
        return path
    copy = stack.enter_context(scratch_folder()) / "bag.db3"
    shutil.copyfile(path, copy)
    if has_journal:
        shutil.copyfile(journal, f"{copy}-wal")
        with closing(sqlite3.connect(copy)) as database:
            database.execute("PRAGMA writable_schema=ON")  # lets it open a file that is cut off
            database.execute("PRAGMA wal_checkpoint")
    return copy


class SqliteIndex:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        # Immutable, so that SQLite makes no file beside it.
        uri = f"{path.resolve().as_uri()}?immutable=1"
        database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        self._database = stack.enter_context(closing(database))
        self._check_length(path)
        definitions = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            definitions = dict(
                database.execute(
                    "SELECT topic_type, encoded_message_definition FROM message_definitions "
                    "WHERE encoding = 'ros2msg'"
                )
            )
        counts = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
        rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
        self._topics = {
            number: Topic(name, kind, counts.get(number, 0), definitions.get(kind, ""), encoding)
            for number, name, kind, encoding in rows
        }
        self.topics = list(self._topics.values())

    def messages(self, topics: Collection[str], start: int, stop: int) -> Iterator[Message]:
        wanted = ",".join(str(n) for n, topic in self._topics.items() if topic.name in topics)
        rows = self._database.execute(
            f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({wanted}) "
            "AND timestamp >= ? AND timestamp < ? ORDER BY timestamp",
            (start, stop),
        )
        return ((self._topics[number].name, time, data) for number, time, data in rows)

    def _check_length(self, path: Path) -> None:
        """SQLite reads a cut-off last page as zeros, and ignores pages that were not committed."""
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        (stated,) = self._database.execute(query).fetchone()
        with path.open("rb") as file:
            if not FileBytes(file).size <= stated <= path.stat().st_size:
                raise EOFError("its length is not the one in its header")
