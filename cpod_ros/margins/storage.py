"""Read and write a margins file as YAML."""

import hashlib
import json
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from cpod_ros.margins.migration import migrated
from cpod_ros.margins.schema import FORMAT, VERSION, MarginsFile
from cpod_ros.support.errors import MarginsError, one_line
from cpod_ros.support.files import MEGABYTE, read_text, write_atomically
from cpod_ros.support.files.reading import yaml_events

MAX_BYTES, MAX_NESTING, MAX_VALUES = 4 * MEGABYTE, 16, 300_000
HEADING = "# Written by `cpod calibrate`. Editing a value would void the promise, so none loads.\n"
Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class ReadableDumper(yaml.SafeDumper):
    """Rows of numbers on one line, and everything else on a line of its own."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        is_numbers = all(isinstance(value, int | float) for value in sequence)
        return super().represent_sequence(tag, sequence, is_numbers)


def write_margins(path: Path, contents: MarginsFile) -> None:
    write_atomically(path, as_text(contents))


def as_text(contents: MarginsFile) -> str:
    data = contents.model_dump(mode="json")
    data["checksum"] = checksum(data)
    text = yaml.dump(data, Dumper=ReadableDumper, sort_keys=False, width=100, allow_unicode=True)
    return f"{HEADING}{text}"


def read_margins(path: Path) -> MarginsFile:
    text = read_text(path, MAX_BYTES)
    try:
        _check_shape(text)
        data = yaml.load(text, Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise MarginsError(f"{path}: not a margins file, or damaged: {one_line(error)}") from error
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise MarginsError(f"{path}: not a margins file (it lacks 'format: {FORMAT}')")
    if data.get("version") not in range(1, VERSION + 1):
        raise MarginsError(
            f"{path}: has format version {data.get('version')!r}; this release reads 1 to {VERSION}"
        )
    stated = data.pop("checksum", None)
    try:
        contents = MarginsFile.model_validate(migrated(data))
        intact = stated == checksum(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise MarginsError(f"{path}: damaged at '{place}': {first['msg']}") from error
    except TypeError:  # a value that YAML has and JSON lacks
        intact = False
    if not intact:
        raise MarginsError(f"{path}: edited or cut off (its checksum is wrong); calibrate again")
    return contents


def checksum(data: dict[str, Any]) -> str:
    """Of the values, so that line ends, comments and layout may change."""
    return "sha256:" + hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def _check_shape(text: str) -> None:
    for count, (event, depth) in enumerate(yaml_events(text)):
        if isinstance(event, yaml.AliasEvent):
            raise ValueError("it uses YAML aliases")
        if depth > MAX_NESTING or count > MAX_VALUES:
            raise ValueError(f"past the limit of {MAX_NESTING} levels or {MAX_VALUES:,} values")
