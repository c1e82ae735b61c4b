"""Count what a command cannot use, for one warning a bag."""

import logging
from dataclasses import dataclass
from pathlib import Path

log = logging.getLogger(__name__)


@dataclass
class Skipped:
    count: int = 0
    first_cause: str = ""

    def add(self, cause: str) -> None:
        self.count, self.first_cause = self.count + 1, self.first_cause or cause

    def warn(self, path: Path, what: str) -> None:
        if self.count:
            log.warning("%s: skipped %d %s, such as %s", path, self.count, what, self.first_cause)
