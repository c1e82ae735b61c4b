"""Give a file to the format that it is in."""

from pathlib import Path
from typing import TypeVar

from cpod_ros.labels.formats.base import FileFormat, JsonFormat, TableFormat
from cpod_ros.labels.formats.registry import FORMATS
from cpod_ros.labels.parsing.box_table import naming_error
from cpod_ros.labels.parsing.json_file import folded, read_sections
from cpod_ros.labels.parsing.table import Table
from cpod_ros.labels.reading import Reading
from cpod_ros.support.errors import RecordingError

Kind = TypeVar("Kind", FileFormat, JsonFormat, TableFormat)


def read(path: Path, reading: Reading) -> None:
    """A file that holds a whole data set."""
    if path.suffix.lower() == ".json":
        if not (found := json_format(path)):
            titles = ", ".join(each.title for each in formats(JsonFormat))
            raise RecordingError(f"{path}: has no labels in a JSON format that is known: {titles}")
        found.read(path, reading)
    elif own := [each for each in formats(FileFormat) if each.suffix == path.suffix.lower()]:
        if not any(each.read(path, reading) for each in own):
            raise RecordingError(f"{path}: neither {' nor '.join(each.title for each in own)}")
    elif (table := Table(path, reading.ledger)).first is None:
        raise RecordingError(f"{path}: has no labels")
    elif not any(each.read(table, reading) for each in formats(TableFormat) if not each.per_image):
        raise naming_error(table)


def formats(kind: type[Kind]) -> list[Kind]:
    return [each for each in FORMATS if isinstance(each, kind)]


def json_format(path: Path) -> JsonFormat | None:
    for key, entries in read_sections(path):
        first = next(entries, None)
        first = folded(first) if isinstance(first, dict) else first
        if found := next((each for each in formats(JsonFormat) if each.fits(key, first)), None):
            return found
    return None
