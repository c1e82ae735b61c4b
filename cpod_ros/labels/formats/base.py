"""The three kinds of label format. With `per_image`, a folder of such files is one data set.

A `census` counts a file without parsing it, so that a folder past the limit is refused at once.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from cpod_ros.labels.census import Census
from cpod_ros.labels.parsing.table import Table
from cpod_ros.labels.reading import Reading


class JsonFormat(NamedTuple):
    title: str
    fits: Callable[[str, Any], bool]  # given a top-level key and its first entry, in lower case
    read: Callable[[Path, Reading], None]
    per_image: bool = False
    census: Callable[[Path], Census] | None = None


class TableFormat(NamedTuple):
    title: str
    read: Callable[[Table, Reading], bool]  # False if the table is of another format
    per_image: bool = False


class FileFormat(NamedTuple):
    title: str
    suffix: str
    read: Callable[[Path, Reading], bool]  # False if the file is of another format
    per_image: bool = False
    census: Callable[[Path], Census] | None = None


Format = JsonFormat | TableFormat | FileFormat
