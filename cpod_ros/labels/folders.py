"""A folder with a label file an image, among whatever else an export holds."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from cpod_ros.labels.census import Census, count_words
from cpod_ros.labels.files import formats, json_format
from cpod_ros.labels.formats import yolo
from cpod_ros.labels.formats.base import FileFormat, JsonFormat, TableFormat
from cpod_ros.labels.formats.registry import FORMATS
from cpod_ros.labels.parsing.table import NotATable, Table
from cpod_ros.labels.reading import MAX_ENTRY, Reading
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.files import natural_order
from cpod_ros.support.ledger import Ledger

OTHER_FORMATS = [each for each in formats(FileFormat) if each.per_image]
LABEL_SUFFIXES = (*dict.fromkeys(each.suffix for each in OTHER_FORMATS), ".txt", ".json", ".csv")
PROSE = re.compile(r"(readme|licen[cs]e)(\..*)?\.txt")
SUBSET = re.compile(r"(train|val|test|default)[a-z]*\.txt")


def _visible(files: Iterable[Path], folder: Path, ledger: Ledger) -> list[Path]:
    """Without the copies that Jupyter, macOS and editors keep out of sight."""
    kept = []
    for file in files:
        parts = file.relative_to(folder).parts
        if any(part.startswith(".") or part == "__MACOSX" for part in parts):
            ledger.leave_out("hidden files", file.relative_to(folder))
        else:
            kept.append(file)
    return kept


def _check_count(folder: Path) -> None:
    """By names alone, as a look at each of a million files takes a minute."""
    names = (name for _, _, own in os.walk(folder) for name in own if not name.startswith("."))
    counts = Counter(name[name.rfind(".") :].lower() for name in names)
    Census(max(counts[suffix] for suffix in LABEL_SUFFIXES)).check(folder)


def label_files(folder: Path, ledger: Ledger) -> list[Path]:
    """All that could hold labels, to judge by their names."""
    files = []
    _check_count(folder)
    for path in natural_order(folder.rglob("*")):
        if path.is_symlink() and path.is_dir():
            ledger.leave_out("links to other folders", path.relative_to(folder))
        elif path.suffix.lower() in LABEL_SUFFIXES and not path.is_dir():
            files.append(path)
    return [f for f in _visible(files, folder, ledger) if f.name.lower() not in yolo.NAME_FILES]


def read(folder: Path, reading: Reading) -> None:
    """The first kind of file that holds labels is the folder's format."""
    files = label_files(folder, reading.ledger)
    for suffix in LABEL_SUFFIXES:
        is_settled = not reading.is_empty
        alike = [file for file in files if file.suffix.lower() == suffix]
        if not is_settled:
            _check_size(folder, alike, suffix)
        for file in alike:
            if is_settled or suffix == ".csv":
                reading.ledger.leave_out("files of another format", file.relative_to(folder))
            elif not _read_one(file, suffix, reading):
                reading.ledger.leave_out("files that are not labels", file.relative_to(folder))
    if reading.is_empty:
        titles = ", ".join(each.title for each in FORMATS if each.per_image)
        raise RecordingError(f"{folder}: has no files of {titles}; name the label file itself")


def _check_size(folder: Path, files: list[Path], suffix: str) -> None:
    objects = 0
    for file in files:
        Census(len(files), objects).check(folder)
        if file.is_file() and file.stat().st_size <= MAX_ENTRY:  # a larger one is checked alone
            objects += _count_objects(file, suffix)
    Census(len(files), objects).check(folder)


def _count_objects(file: Path, suffix: str) -> int:
    if suffix == ".txt":
        return count_words(file, [b"\n"])
    own = [each for each in OTHER_FORMATS if each.suffix == suffix]
    candidates = formats(JsonFormat) if suffix == ".json" else own
    return sum(each.census(file).objects for each in candidates if each.census)


def _read_one(file: Path, suffix: str, reading: Reading) -> bool:
    """A file of a whole data set is left alone: which one is meant is for the user to say."""
    if suffix == ".txt":
        return not PROSE.fullmatch(file.name.lower()) and _read_table(file, reading)
    if suffix != ".json":
        return any(each.read(file, reading) for each in OTHER_FORMATS if each.suffix == suffix)
    if not (found := json_format(file)) or not found.per_image:
        return False
    found.read(file, reading)
    return True


def _read_table(file: Path, reading: Reading) -> bool:
    try:
        table = Table(file, reading.ledger)
    except NotATable:
        return False
    if table.first:
        return any(each.read(table, reading) for each in formats(TableFormat) if each.per_image)
    if is_frame := not SUBSET.fullmatch(file.name.lower()):
        reading.add(file.name, [])
    return is_frame
