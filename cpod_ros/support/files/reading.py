"""Bounded reads."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from cpod_ros.support.errors import CpodError, one_line
from cpod_ros.support.files.protection import protect_read

MEGABYTE = 2**20
YAML_LOADER, MAX_YAML_NESTING = getattr(yaml, "CBaseLoader", yaml.BaseLoader), 64


def read_bytes(path: Path, max_bytes: int) -> bytes:
    if not path.is_file():
        raise CpodError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size > max_bytes:
        raise CpodError(f"{path}: larger than the limit of {max_bytes // MEGABYTE} MB")
    protect_read(path)
    return path.read_bytes()


def read_text(path: Path, max_bytes: int) -> str:
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CpodError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error


def read_yaml(path: Path, max_bytes: int) -> Any:
    """With all values as text, so that a class called `no` or `007` keeps its name."""
    text = read_text(path, max_bytes)
    try:
        # Too deep a file would crash the loader's C code.
        if any(depth > MAX_YAML_NESTING for _, depth in yaml_events(text)):
            raise yaml.YAMLError(f"nested more than {MAX_YAML_NESTING} deep")
        return yaml.load(text, YAML_LOADER)
    except yaml.YAMLError as error:
        raise CpodError(f"{path}: not valid YAML: {one_line(error)}") from error


def yaml_events(text: str) -> Iterator[tuple[Any, int]]:
    """Each with its depth, so that limits can be checked before anything is built."""
    depth = 0
    for event in yaml.parse(text, YAML_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        yield event, depth


def read_names(path: Path) -> list[str]:
    """Class names, one a line."""
    return [line.strip() for line in read_text(path, MEGABYTE).splitlines() if line.strip()]
