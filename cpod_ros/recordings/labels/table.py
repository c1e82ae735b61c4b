"""Rows of numbers from a text file, as tools write it or as a spreadsheet saves it again."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from cpod_ros.errors import RecordingError
from cpod_ros.files import MEGABYTE, read_text

MAX_TABLE_BYTES = 128 * MEGABYTE
MAX_TITLE_ROWS = 20
MIN_NUMBERS = 4  # every row of boxes has as many; no title does
NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
DELIMITERS = (";", "\t", "|", " ", ",")  # the comma last: it may be a decimal mark


@dataclass(frozen=True)
class Row:
    place: str  # file and line, for messages
    cells: list[str]
    decimal_comma: bool

    def error(self, cause: str) -> RecordingError:
        return RecordingError(f"{self.place}: {cause}")

    def is_number(self, column: int) -> bool:
        return _is_number(self.text(column))

    def number(self, column: int) -> float:
        cell = self.text(column)
        if NUMBER.fullmatch(cell) and (("." if self.decimal_comma else ",") not in cell):
            try:
                return float(cell.replace(",", "."))
            except ValueError:
                pass
        raise self.error(
            f"'{cell[:40]}' in column {column + 1} is not a plain number "
            "(use one decimal mark throughout, and no thousands separator)"
        )

    def numbers(self, start: int, count: int) -> list[float]:
        return [self.number(column) for column in range(start, start + count)]

    def integer(self, column: int) -> int:
        value = self.number(column)
        if not value.is_integer():
            raise self.error(f"'{self.cells[column]}' in column {column + 1} is not a whole number")
        return int(value)

    def text(self, column: int) -> str:
        if column >= len(self.cells):
            raise self.error(f"has {len(self.cells)} columns, too few")
        return self.cells[column]


@dataclass(frozen=True)
class Table:
    titles: list[list[str]]  # the rows above the data; a header is the last of them
    rows: list[Row]


def read_table(path: Path) -> Table:
    text = read_text(path, MAX_TABLE_BYTES).replace("\u2212", "-").replace("\xa0", " ")
    lines = [
        (number, line.strip(" "))
        for number, line in enumerate(text.splitlines(), 1)
        if line.strip(' \t,;|"\x1a') and not line.startswith(("# ", "```"))
    ]
    if not lines:
        return Table([], [])
    try:
        start = [line for _, line in lines[: MAX_TITLE_ROWS + 10]]
        # Whole cells that are numbers show the delimiter; a wrong one leaves them glued.
        fits = {d: sum(_is_data(_split(line, d)) for line in start) for d in DELIMITERS}
        delimiter = max(fits, key=fits.__getitem__)
        split = [(number, _split(line, delimiter)) for number, line in lines]
    except csv.Error as error:
        raise RecordingError(f"{path}: not a table: {error}") from error
    first = next((i for i, (_, cells) in enumerate(split) if _is_data(cells)), None)
    if first is None or first > MAX_TITLE_ROWS:
        raise RecordingError(f"{path}: has no rows of boxes (at least {MIN_NUMBERS} numbers each)")
    titles = [cells for _, cells in split[:first]]
    for number, cells in split[:first]:
        if sum(map(_is_number, cells)) > 1:
            raise RecordingError(f"{path}, line {number}: has too few numbers for a box")
    decimal_comma = any("," in c and _is_number(c) for _, cells in split[first:] for c in cells)
    # A first column that is empty all the way down is a margin, not data.
    skip = min(
        next((i for i, c in enumerate(cells) if c), 0) for _, cells in split[max(first - 1, 0) :]
    )
    rows = [
        Row(f"{path}, line {number}", cells[skip:], decimal_comma)
        for number, cells in split[first:]
        if cells not in titles
    ]
    return Table([cells[skip:] for cells in titles], rows)


def _split(line: str, delimiter: str) -> list[str]:
    cells = [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) and cell[-1] != ","


def _is_data(cells: list[str]) -> bool:
    return sum(map(_is_number, cells)) >= MIN_NUMBERS
