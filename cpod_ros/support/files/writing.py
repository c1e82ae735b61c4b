"""Write a file or a folder so that it appears whole, or the earlier one stays."""

import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cpod_ros.support.errors import CpodError
from cpod_ros.support.files.paths import is_stream, own_descriptor, real
from cpod_ros.support.files.protection import mark_as_output, protect_inputs
from cpod_ros.support.files.scratch import move_into_place, scratch_folder
from cpod_ros.support.text import encodable

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_unfinished: list[Path] = []


@dataclass
class Batch:
    """Outputs that are written, and wait for the others."""

    scratch: ExitStack
    moves: list[Callable[[], None]] = field(default_factory=list)


_batch: ContextVar[Batch | None] = ContextVar("batch", default=None)


@contextmanager
def together() -> Iterator[None]:
    """Of the outputs that are written inside it, none is replaced until all are complete."""
    with ExitStack() as scratch:
        batch = Batch(scratch)
        token = _batch.set(batch)
        try:
            yield
        finally:
            _batch.reset(token)
        for move in batch.moves:
            move()


def write_atomically(path: Path, content: bytes | str) -> None:
    if isinstance(content, str) and path.suffix.lower() == ".onnx" and path.is_file():
        raise CpodError(f"{path}: is a model, which writing text there would destroy")
    with staged(path) as draft, _naming(path):
        draft.write_bytes(encodable(content).encode() if isinstance(content, str) else content)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A path to write a file or folder at. On success it replaces `path`, or a link's target."""
    with ExitStack() as stack:
        with _naming(path):
            protect_inputs(path)
            target = None if is_stream(path) else _reserve(path, stack)
            scratch = stack.enter_context(scratch_folder(target.parent if target else None))
        draft = scratch / (target or path).name
        try:
            yield draft
        except OSError as error:  # the caller reads too, and that is no fault of the output
            if error.errno in NO_ROOM or str(error.filename).startswith(str(draft)):
                raise cannot_write(path, error.strerror) from error
            raise
        with _naming(path):
            if not target:
                _pour(draft, path)
                return
            _finish(path, draft, target)
        if batch := _batch.get():
            batch.scratch.push(stack.pop_all())
            batch.moves.append(partial(_replace, path, draft, target))
        else:
            _replace(path, draft, target)


def cannot_write(path: Path, cause: object) -> CpodError:
    return CpodError(f"{path}: cannot be written ({cause})")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(path, error.strerror) from error


def _reserve(path: Path, stack: ExitStack) -> Path:
    target = real(path)
    if target.is_symlink():
        raise cannot_write(path, "its links form a loop")
    for other in _unfinished:
        if other in target.parents:
            raise cannot_write(path, f"it lies inside another output, {other}")
    _unfinished.append(target)
    stack.callback(_unfinished.remove, target)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def _finish(path: Path, draft: Path, target: Path) -> None:
    """All that a full disk can make fail."""
    if target.is_dir() and not draft.is_dir():
        raise CpodError(f"{path}: is a folder; name a file")
    mark_as_output(draft)
    for part in (*draft.rglob("*"), draft):
        _sync(part)
    if target.is_file() and draft.is_file():
        with suppress(PermissionError):  # FAT has no modes
            shutil.copymode(target, draft)


def _replace(path: Path, draft: Path, target: Path) -> None:
    with _naming(path):
        move_into_place(draft, target)
    with suppress(OSError):  # it is in place, so this must not fail the command
        _sync(target.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def _pour(draft: Path, stream: Path) -> None:
    # Opening /dev/stdout anew would write over what was printed to a redirected file.
    sys.stdout.flush()
    descriptor = own_descriptor(stream)
    with (
        draft.open("rb") as source,
        os.fdopen(os.dup(descriptor), "wb") if descriptor else stream.open("wb") as sink,
    ):
        shutil.copyfileobj(source, sink)
