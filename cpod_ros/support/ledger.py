"""Counts what was left out, or read on an assumption, so that nothing is lost in silence."""

import logging
from collections import Counter
from pathlib import Path

log = logging.getLogger(__name__)


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._counts = Counter[str]()
        self._examples: dict[str, str] = {}

    def leave_out(self, what: str, example: object, count: int = 1) -> None:
        self.note(f"left out {what}", example, count)

    def note(self, what: str, example: object, count: int = 1) -> None:
        if count:
            self._counts[what] += count
            self._examples.setdefault(what, " ".join(str(example).split())[-100:])

    def __str__(self) -> str:
        return "; ".join(
            f"{what}: {count:,} (first: {self._examples[what]})"
            for what, count in self._counts.items()
        )

    def report(self) -> None:
        if self._counts:
            log.warning("%s: %s", self._path, self)
