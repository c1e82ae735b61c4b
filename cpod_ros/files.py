"""Bounded reads and atomic writes."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cpod_ros.errors import CpodError

MEGABYTE = 2**20


def read_bytes(path: Path, max_bytes: int) -> bytes:
    if not path.is_file():
        raise CpodError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size > max_bytes:
        raise CpodError(f"{path}: larger than the limit of {max_bytes // MEGABYTE} MB")
    return path.read_bytes()


def read_text(path: Path, max_bytes: int) -> str:
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CpodError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error


def read_names(path: Path) -> list[str]:
    """Class names, one a line."""
    return [line.strip() for line in read_text(path, MEGABYTE).splitlines() if line.strip()]


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A path of the same name to write a file or folder at. It replaces `path` on success."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".cpod-", dir=path.parent)
    except OSError as error:
        raise CpodError(f"{path}: cannot be written ({error.strerror})") from error
    with scratch:
        draft = Path(scratch.name, "new", path.name)
        draft.parent.mkdir()
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rename(Path(scratch.name, "old"))
        elif path.is_dir():
            raise CpodError(f"{path}: is a folder; name a file")
        draft.replace(path)


def write_atomically(path: Path, content: bytes | str) -> None:
    with staged(path) as draft, draft.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("CPOD_CACHE") or Path(base, "cpod"))


def natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted so that frame2 comes before frame10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(24), str(path)))


def refuse_overwrite(output: Path | None, *inputs: Path | None) -> None:
    """An output must not be an input, nor hold one."""
    for path in filter(None, inputs):
        if output and path.resolve().is_relative_to(output.resolve()):
            raise CpodError(f"{output}: writing it would destroy the input {path}")
