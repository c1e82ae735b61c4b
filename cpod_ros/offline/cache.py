"""Detections by fingerprint and frame content, so that no frame is detected twice."""

import logging
import sqlite3
from dataclasses import dataclass

import numpy as np

from cpod_ros.boxes import CONTEXT_WIDTH, Detections
from cpod_ros.detector.detector import Detector
from cpod_ros.files import cache_folder

log = logging.getLogger(__name__)

ROW = np.dtype(
    [("xyxy", "<f8", 4), ("score", "<f8"), ("class_id", "<i8"), ("context", "<f2", CONTEXT_WIDTH)]
)


@dataclass(frozen=True)
class Observation:
    detections: Detections
    appearance: tuple[float, ...]


class Cache:
    """Each frame is its own transaction. A cache that fails costs time, never the run."""

    def __init__(self, detector: Detector, enabled: bool = True) -> None:
        self._names = detector.names
        self._path = cache_folder() / "detections" / f"{detector.fingerprint.digest}.sqlite"
        self._database: sqlite3.Connection | None = None
        if not enabled:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=30, isolation_level=None)
            self._database.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; CREATE TABLE IF NOT EXISTS "
                "frames (digest TEXT PRIMARY KEY, boxes BLOB, appearance BLOB)"
            )
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def get(self, digest: str) -> Observation | None:
        found = self._execute("SELECT boxes, appearance FROM frames WHERE digest = ?", digest)
        if found is None:
            return None
        rows = np.frombuffer(found[0], ROW)
        boxes = Detections(
            rows["xyxy"], rows["score"], rows["class_id"], self._names, rows["context"]
        )
        return Observation(boxes, tuple(np.frombuffer(found[1]).tolist()))

    def put(self, digest: str, seen: Observation) -> None:
        rows = np.empty(len(seen.detections), ROW)
        for name in ROW.names or ():
            rows[name] = getattr(seen.detections, name)
        values = (digest, rows.tobytes(), np.array(seen.appearance).tobytes())
        self._execute("INSERT OR REPLACE INTO frames VALUES (?, ?, ?)", *values)

    def close(self) -> None:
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
