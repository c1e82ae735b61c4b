"""Decode the next frame while the network looks at this one."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def one_ahead(items: Iterable[T], work: Callable[[T], R]) -> Iterator[tuple[T, "Future[R]"]]:
    """While the caller uses one item's result, a thread works on the next."""
    with ThreadPoolExecutor(1) as pool:
        waiting = None
        for item in items:
            started = item, pool.submit(work, item)
            if waiting:
                yield waiting
            waiting = started
        if waiting:
            yield waiting
