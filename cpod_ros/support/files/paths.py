"""What a path names."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

BAG_METADATA = "metadata.yaml"
PART_SUFFIXES = (".db3", ".mcap", ".db3.zstd", ".mcap.zstd")
STDOUT, STDERR = 1, 2


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("CPOD_CACHE") or Path(base, "cpod"))


def natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted so that frame2 comes before frame10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(24), str(path)))


def bag_parts(folder: Path) -> list[Path]:
    """The files that hold a ROS 2 bag's messages, without the twins that macOS leaves."""
    files = (file for file in folder.iterdir() if not file.name.startswith("._"))
    return natural_order(file for file in files if file.name.endswith(PART_SUFFIXES))


def real(path: Path) -> Path:
    """As Path.resolve, which raises RuntimeError at a loop of links."""
    return Path(os.path.realpath(path))


def identity(file: Path | int) -> tuple[int, int] | None:
    """The same for every link to a file, and for its descriptor. None if there is no file."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return status.st_dev, status.st_ino


def own_descriptor(path: Path) -> int | None:
    """This process's standard output or error, if `path` is where that goes."""
    found = identity(path)
    return next((each for each in (STDOUT, STDERR) if found and identity(each) == found), None)


def is_stream(path: Path) -> bool:
    """A device, a pipe or /dev/stdout: written into, never replaced."""
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    return is_special or own_descriptor(path) is not None


def distinct(paths: Path | str | Iterable[Path | str]) -> list[Path]:
    """Each file once, in an order that does not depend on how they were named."""
    paths = [paths] if isinstance(paths, Path | str) else paths
    return sorted({Path(path).resolve(): Path(path) for path in paths}.values(), key=Path.resolve)
