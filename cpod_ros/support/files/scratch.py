"""Hidden folders for work in progress. A later run clears those that a killed run left."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".cpod-"
LOCK, NEW, OLD = "lock", "new", "old"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder, hidden in `parent` or in the system's temporary folder."""
    parent = parent or Path(tempfile.gettempdir())
    for other in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):  # such as the lock of a live run
            _clear_if_abandoned(other)
    scratch = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
    try:
        with (scratch / LOCK).open("w") as lock:
            with suppress(OSError):  # without locks, no other run will clear it either
                fcntl.flock(lock, fcntl.LOCK_EX)
            (scratch / NEW).mkdir()
            yield scratch / NEW
    finally:
        _clear(scratch)


def move_into_place(draft: Path, target: Path) -> None:
    """`draft` lies in a scratch folder beside `target`, and has its name."""
    if draft.is_dir() and target.is_dir():  # no rename replaces a folder that has files
        target.rename(draft.parent.with_name(OLD))
    draft.replace(target)


def _clear_if_abandoned(scratch: Path) -> None:
    # NEW appears only once its owner holds the lock.
    if scratch.lstat().st_uid == os.geteuid() and (scratch / NEW).is_dir():
        with (scratch / LOCK).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _clear(scratch)


def _clear(scratch: Path) -> None:
    old = scratch / OLD
    for draft in (scratch / NEW).glob("*") if old.exists() else ():
        # The run stopped between its two renames, so `old` is the only output there is.
        if not (target := scratch.with_name(draft.name)).exists():
            old.rename(target)
    shutil.rmtree(old, ignore_errors=True)  # first, since a folder without NEW is never cleared
    shutil.rmtree(scratch, ignore_errors=True)
