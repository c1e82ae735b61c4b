"""No output may destroy an input, or another output of the same command."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from cpod_ros.support.errors import CpodError
from cpod_ros.support.files.paths import (
    BAG_METADATA,
    PART_SUFFIXES,
    bag_parts,
    identity,
    is_stream,
    real,
)

MARK = "user.written_by_cpod"  # an extended attribute
COMPANIONS = ("-wal", ".data", "_data")  # SQLite's journal, and an ONNX model's weights


@dataclass
class Command:
    inputs: list[Path]
    outputs: list[Path] = field(default_factory=list)


_running: ContextVar[Command | None] = ContextVar("command", default=None)


@contextmanager
def protecting(inputs: Iterable[Path], outputs: Iterable[Path]) -> Iterator[None]:
    """Checks a command's outputs now, and whatever else it writes when it does."""
    token = _running.set(Command(list(inputs)))
    try:
        for output in outputs:
            refuse_overwrite(output)
        yield
    finally:
        _running.reset(token)


def refuse_overwrite(output: Path | None) -> None:
    """Check an output before the slow work, against the running command's paths.

    Another Path object for the same place counts as a second output.
    """
    if output is None:
        return
    protect_inputs(output)
    if (command := _running.get()) and not is_stream(output):
        for other in command.outputs:
            if other is not output and real(other) == real(output):
                raise CpodError(f"{output}: two outputs would be written there; name another")
        command.outputs.append(output)


def _protect_recordings(output: Path) -> None:
    """`-o drives/*` makes the first bag the output, so it is no input that the guard knows of."""
    place = real(output)
    is_metadata = place.name == BAG_METADATA and place.exists() and bag_parts(place.parent)
    if is_metadata or (place.is_file() and place.name.endswith((*PART_SUFFIXES, ".bag"))):
        raise CpodError(f"{output}: is a recording, which writing there would destroy")


def protect_inputs(output: Path, *more: Path) -> None:
    command = _running.get()
    for source in (*more, *(command.inputs if command else ())):
        if source.exists() and _destroys(real(output), source):
            raise _refusal(output, source)
    _protect_recordings(output)


def protect_read(path: Path) -> None:
    """For an input that no flag names, such as the class names beside a label file."""
    command = _running.get()
    for output in command.outputs if command else ():
        if identity(output) == identity(path):
            raise _refusal(output, path)


def mark_as_output(path: Path) -> None:
    """Lets a second run replace it, even inside an input folder."""
    with suppress(OSError, AttributeError):  # not every system has attributes
        os.setxattr(path, MARK, b"")


def is_marked_as_output(path: Path) -> bool:
    with suppress(OSError, AttributeError):
        return MARK in os.listxattr(path)
    return False


def _refusal(output: Path, source: Path) -> CpodError:
    return CpodError(f"{output}: writing it would destroy the input {source}")


def _destroys(output: Path, source: Path) -> bool:
    if real(source).is_relative_to(output) or identity(source) == identity(output):
        return True
    if source.is_dir():
        return _destroys_in(output, source)
    if any(output == real(Path(f"{source}{end}")) for end in COMPANIONS):
        return True
    if source.name == BAG_METADATA or source.name.endswith(PART_SUFFIXES):
        for folder in (source.parent, real(source).parent):
            if (folder / BAG_METADATA).exists() and _destroys_in(output, folder):
                return True
            if output.exists() and identity(output) in map(identity, bag_parts(folder)):
                return True
    return False


def _destroys_in(output: Path, folder: Path) -> bool:
    """A bag takes no file at all. Any other folder takes new ones, and cpod's own again."""
    if output.is_relative_to(real(folder)) and _is_bag(folder):
        return True
    if not output.exists() or _is_replaceable(output):
        return False
    # By identity, since the folder's entries may be links to elsewhere.
    around = {identity(path) for path in (output, *output.parents)}
    entries = (
        Path(root, name) for root, folders, files in os.walk(folder) for name in folders + files
    )
    return any(identity(entry) in around for entry in entries)


def _is_bag(folder: Path) -> bool:
    """After a power cut it has no metadata; but one stray .mcap does not make a folder a bag."""
    parts = tuple(part.name for part in bag_parts(folder))
    return bool(parts) and (
        (folder / BAG_METADATA).exists()
        or all(file.name.startswith(parts) for file in folder.iterdir())
    )


def _is_replaceable(path: Path) -> bool:
    if path.is_dir():  # the bag writer itself refuses a bag that it did not write
        return not any(path.iterdir()) or _is_bag(path)
    return is_marked_as_output(path)
