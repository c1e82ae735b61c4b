"""Progress of long work, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

from cpod_ros.support.text import printable

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Shows a bar once the work has taken two seconds."""
    pause = 0.3 if sys.stderr.isatty() else 10  # a log file keeps every update
    title = printable(description)
    shown: Iterable[T] = tqdm(items, title, total, leave=False, delay=2, mininterval=pause)
    return shown
