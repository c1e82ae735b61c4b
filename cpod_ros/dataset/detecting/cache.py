"""Detections by fingerprint and frame content, so that no frame is detected twice."""

import hashlib
import logging
import sqlite3
from dataclasses import dataclass

import numpy as np

from cpod_ros.core.appearance import Appearance
from cpod_ros.core.boxes import CONTEXT_WIDTH, Detections
from cpod_ros.detector.detector import Detector
from cpod_ros.support.files import cache_folder

log = logging.getLogger(__name__)

LAYOUT_VERSION = 3  # raise it when entries that exist must no longer be read
BOX = [("xyxy", "<f8", 4), ("score", "<f8"), ("class_id", "<i8")]
CONTEXT = ("context", "<f2", CONTEXT_WIDTH)


@dataclass(frozen=True)
class Observation:
    detections: Detections
    appearance: Appearance | None  # None for recorded boxes


class Cache:
    """Each frame is its own transaction. A cache that fails costs time, never the run."""

    def __init__(self, detector: Detector, enabled: bool = True) -> None:
        self._names, self._has_context = detector.names, detector.with_context
        self._row = np.dtype([*BOX, CONTEXT] if self._has_context else BOX)
        self._path = cache_folder() / "detections" / f"{_key_of(detector)}.sqlite"
        self._database: sqlite3.Connection | None = None
        self._damaged = 0
        if not enabled:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=30, isolation_level=None)
            self._database.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; CREATE TABLE IF NOT EXISTS "
                "frames (digest TEXT PRIMARY KEY, boxes BLOB, appearance BLOB, checksum BLOB)"
            )
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def get(self, digest: str) -> Observation | None:
        query = "SELECT boxes, appearance, checksum FROM frames WHERE digest = ?"
        if (found := self._execute(query, digest)) is None:
            return None
        boxes, appearance, checksum = found
        # SQLite checks its own structure, but not the bytes that it stores.
        if checksum != _checksum(digest, boxes, appearance):
            self._damaged += 1
            return None
        rows = np.frombuffer(boxes, self._row)
        context = rows["context"] if self._has_context else None
        detections = Detections(rows["xyxy"], rows["score"], rows["class_id"], self._names, context)
        return Observation(detections, Appearance.from_bytes(appearance))

    def put(self, digest: str, seen: Observation) -> None:
        rows = np.empty(len(seen.detections), self._row)
        for name in self._row.names or ():
            rows[name] = getattr(seen.detections, name)
        assert seen.appearance
        entry = (digest, rows.tobytes(), seen.appearance.to_bytes())
        self._execute(
            "INSERT OR REPLACE INTO frames VALUES (?, ?, ?, ?)", *entry, _checksum(*entry)
        )

    def close(self) -> None:
        if self._damaged:
            log.warning("%s: %d damaged entries were detected again", self._path, self._damaged)
        self._damaged = 0
        if self._database:
            self._database.close()
        self._database = None

    def _execute(self, statement: str, *values: str | bytes) -> tuple[bytes, ...] | None:
        try:
            return self._database.execute(statement, values).fetchone() if self._database else None
        except sqlite3.Error as error:
            self._give_up(error)
            return None

    def _give_up(self, error: Exception) -> None:
        log.warning("%s: going on without this cache (%s); it is safe to delete", self._path, error)
        self.close()


def _key_of(detector: Detector) -> str:
    """All that decides which boxes a frame gives."""
    settings = (detector.provider, detector.kept_classes, detector.with_context, LAYOUT_VERSION)
    network = detector.fingerprint.digest, detector.wrapping_sha256
    return hashlib.sha256(repr((network, settings)).encode()).hexdigest()[:20]


def _checksum(digest: str, *parts: object) -> bytes:
    """A damaged row may hold values of any type."""
    hashed = hashlib.sha256(digest.encode())
    for part in parts:
        hashed.update(hashlib.sha256(part if isinstance(part, bytes) else b"?").digest())
    return hashed.digest()[:8]
