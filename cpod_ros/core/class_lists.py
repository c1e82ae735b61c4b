"""Lists of class names. A name's place is its number, so no line is skipped on a guess."""

import re
from pathlib import Path
from typing import Any

from cpod_ros.support.errors import CpodError
from cpod_ros.support.files import MEGABYTE, read_text, read_yaml

YAML_SUFFIXES = (".yaml", ".yml")
COMMENT = re.compile(r"(^|\s)(#|//).*")
HEADING = re.compile(r"(class(es)?|names?|class[ _]?names?|labels)|.*:|```.*", re.IGNORECASE)
NUMBERED = re.compile(r"(\d+)[\s:,;.]+(.+)")


def read_class_names(path: Path) -> list[str]:
    """From a text file with one name a line, or from `names` in a YAML file."""
    names = read_names_by_number(path)
    if unnamed := [number for number in range(len(names)) if number not in names]:
        raise CpodError(f"{path}: class {unnamed[0]} has no name")
    return [names[number] for number in range(len(names))]


def read_names_by_number(path: Path) -> dict[int, str]:
    """Counted from 0. A YAML file may leave numbers out."""
    names = _from_yaml(path) if path.suffix.lower() in YAML_SUFFIXES else _from_lines(path)
    if not names:
        raise CpodError(f"{path}: has no class names")
    if len(names) == 1 and re.search(r"[,;\t]", next(iter(names.values()))):
        raise CpodError(f"{path}: has all its class names on one line; give each its own")
    return names


def read_yaml_entry(path: Path, key: str) -> Any:
    document = read_yaml(path, MEGABYTE)
    return document.get(key) if isinstance(document, dict) else None


def _from_yaml(path: Path) -> dict[int, str]:
    names = read_yaml_entry(path, "names")
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if not isinstance(names, dict) or not all(
        re.fullmatch(r"\d{1,9}", number) and isinstance(name, str) for number, name in names.items()
    ):
        raise CpodError(f"{path}: needs a list of class names, such as names: [person, car]")
    return {int(number): name for number, name in names.items() if name.strip()}


def _from_lines(path: Path) -> dict[int, str]:
    lines = [line.strip() for line in read_text(path, MEGABYTE).rstrip().splitlines()]
    if not any(lines[1::2]):  # double-spaced
        lines = lines[::2]
    names = [COMMENT.sub("", line).strip(" \t\"',;\x1a") for line in lines]
    while names and not names[-1]:
        names.pop()
    for name, line in zip(names, lines, strict=False):
        if not name or (name == names[0] and HEADING.fullmatch(name)):
            what = f"the line '{line[:40]}'" if line else "a blank line"
            raise CpodError(
                f"{path}: {what} may or may not count as a class, which shifts the names "
                "after it; delete it, or put a name there"
            )
    numbered = [found for name in names if (found := NUMBERED.fullmatch(name))]
    if [found[1] for found in numbered] == [str(number) for number in range(len(names))]:
        names = [found[2] for found in numbered]
    return dict(enumerate(names))
