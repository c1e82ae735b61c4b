"""Rows of numbers from a text file, as tools write it or as a spreadsheet saves it again."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from cpod_ros.labels.parsing.columns import TableHeader
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.files import MEGABYTE, read_text
from cpod_ros.support.ledger import Ledger

MAX_TABLE_BYTES = 128 * MEGABYTE
MAX_LINES = 2_500_000
MAX_LINE = MEGABYTE
MAX_TITLE_ROWS = 20
MIN_NUMBERS = 4  # every row of boxes has as many; no title does
NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
LINE = re.compile(r"(.*)(?:\n|$)")
OPEN_QUOTE = re.compile(r'(^|[,;|\s])"[^"]*$')
DECIMAL_COMMA = re.compile(r",[\d.eE]")
QUOTED_DECIMAL_COMMA = re.compile(r'"(?<![^,\s]")\s*[-+]?[\d.]*,[\d.eE]')
FILLER = ' \t,;|"\x1a\f'  # all that an empty row holds
MARKS = ("# ", "```")  # of a comment
COMMENT = re.compile(r"(# |```)(\w+: )?")
COMMENTED_ROW = re.compile(r"^# .{0,200}?([ \t,;|]{1,9}-?[\d.]{1,30}){4}", re.MULTILINE)
DELIMITERS = (";", "\t", "|", " ", ",")  # the comma last: it may be a decimal mark


class NotATable(RecordingError):
    """Prose, or a list of names."""


@dataclass(frozen=True)
class Row:
    place: str  # file and line, for messages
    cells: list[str]
    decimal_comma: bool

    def error(self, cause: str) -> RecordingError:
        return RecordingError(f"{self.place}: {cause}")

    def is_number(self, column: int | None) -> bool:
        return is_number(self.optional(column))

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
            raise self.error(f"has {len(self.cells)} columns, too few, or the later ones are empty")
        return self.cells[column]

    def optional(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Table:
    """Its first lines show its layout. Rows are split as they are asked for, to save memory."""

    def __init__(self, path: Path, ledger: Ledger) -> None:
        self.path = path
        text = read_text(path, MAX_TABLE_BYTES).replace("\r\n", "\n").replace("\r", "\n")
        self._text = text.replace("\u2212", "-").replace("\xa0", " ")
        self._tallies: dict[int, Counter[str]] = {}
        if self._text.count("\n") > MAX_LINES:
            raise RecordingError(f"{path}: longer than the limit of {MAX_LINES:,} lines; split it")
        start = dict(islice(self._lines(), MAX_TITLE_ROWS + 10))
        self._delimiter = max(DELIMITERS, key=lambda d: self._fit(list(start.values()), d))
        split = {n: self._split(line) for n, line in start.items() if not COMMENT.match(line)}
        first = next((number for number, cells in split.items() if _is_data(cells)), None)
        titles = {n: line for n, line in start.items() if first is None or n < first}
        header_line, header = self._find_header(titles, len(split[first]) if first else 0)
        # Under a header, a row without a box names an empty image.
        box = TableHeader.of(header).box
        self._first_line = _below_units(header_line, box, split) if box else first or 0
        self._titles = [c for n, c in split.items() if n < self._first_line or not self._first_line]
        self._check_titles(split)
        # A first column that is empty all the way down is a margin, not data.
        body = [cells for n, cells in split.items() if n >= self._first_line] + [header]
        self._margin = min((_indent(cells) for cells in body if cells), default=0)
        self.header = TableHeader.of(header[self._margin :]) if header else None
        self._decimal_comma = self._has_decimal_comma()
        self.first = next(self.rows(), None)
        for found in COMMENTED_ROW.finditer(self._text):
            ledger.leave_out("rows that are commented out", f"{path.name}: {found[0]}")

    def rows(self) -> Iterator[Row]:
        for number, line in self._lines():
            if number < self._first_line or COMMENT.match(line):
                continue
            if (cells := self._split(line)) and cells not in self._titles:
                place = f"{self.path}, line {number}"
                if line.count('"') % 2 and OPEN_QUOTE.search(line):
                    raise RecordingError(f"{place}: a quoted cell does not end on its line")
                if _indent(cells) < self._margin:
                    raise RecordingError(f"{place}: starts in a column that other rows leave empty")
                yield Row(place, cells[self._margin :], self._decimal_comma)

    def tally(self, column: int) -> Counter[str]:
        """How often a column has each value, at a fraction of the cost of `rows`."""
        if column not in self._tallies:
            at, starts = self._margin + column, {title[0] for title in self._titles if title}
            # The header or a title may come again, as in files that were joined.
            rows = (
                row
                for row in self._quick_rows()
                if row[0].strip() not in starts or _trimmed(row) not in self._titles
            )
            try:
                self._tallies[column] = Counter(r[at].strip() if at < len(r) else "" for r in rows)
            except csv.Error as error:
                raise RecordingError(f"{self.path}: not a table: {error}") from error
        return self._tallies[column]

    def check_width(self, row: Row) -> None:
        """Where no header names the columns, a missing cell would shift the others."""
        if self.first and len(row.cells) != (width := len(self.first.cells)):
            raise row.error(f"has {len(row.cells)} columns, but the first has {width}")

    def _lines(self) -> Iterator[tuple[int, str]]:
        for number, found in enumerate(LINE.finditer(self._text), 1):
            if found.end() - found.start() > MAX_LINE:
                raise RecordingError(f"{self.path}, line {number}: longer than the limit of 1 MB")
            if found[1].strip(FILLER):
                yield number, found[1].strip(" ")

    def _quick_rows(self) -> Iterator[list[str]]:
        """One parser for all lines, and cells as they stand."""
        lines = islice(self._text.split("\n"), max(self._first_line - 1, 0), None)
        stripped = (line.strip(" ") for line in lines if line.strip(FILLER))
        # A quote that stays open must end with its line.
        closed = (s + '"' if s.count('"') % 2 else s for s in stripped if not s.startswith(MARKS))
        return csv.reader(closed, delimiter=self._delimiter, skipinitialspace=True)

    def _split(self, line: str, delimiter: str = "") -> list[str]:
        try:
            reader = csv.reader(
                [line], delimiter=delimiter or self._delimiter, skipinitialspace=True
            )
            return _trimmed(next(reader))
        except csv.Error as error:
            if delimiter:  # on trial: a wrong one leaves a long polygon in one cell
                return []
            raise RecordingError(f"{self.path}: not a table: {error}") from error

    def _fit(self, lines: list[str], delimiter: str) -> tuple[int, ...]:
        """Cells that are numbers or names show the delimiter; a wrong one leaves them glued."""
        rows = [self._split(line, delimiter) for line in lines if not COMMENT.match(line)]
        if count := sum(map(_is_data, rows)):
            return (count,)
        has_header = any(TableHeader.of(cells).box for cells in rows)
        return 0, has_header, sum(is_number(cell) for cells in rows for cell in cells)

    def _find_header(self, titles: dict[int, str], width: int) -> tuple[int, list[str]]:
        """Its line and cells. It may be a comment, and have a delimiter of its own."""
        vague: tuple[int, list[str]] = (0, [])
        for number, line in titles.items():
            comment = COMMENT.match(line)
            for delimiter in dict.fromkeys((self._delimiter, *DELIMITERS)):
                cells = self._split(line[comment.end() :] if comment else line, delimiter)
                header = TableHeader.of(cells)
                is_prose = delimiter == " " and 2 * header.known_count <= len(cells) != width
                if header.box and not is_prose:
                    return number, cells
                if header.known_count and len(cells) == width and not is_prose:
                    vague = number, cells
        return vague

    def _check_titles(self, start: dict[int, list[str]]) -> None:
        for number, cells in islice(start.items(), len(self._titles)):
            count = sum(map(is_number, cells))
            if count > 1 and (self._first_line or count == len(cells)):
                raise RecordingError(f"{self.path}, line {number}: has too few numbers for a box")
        if start and (not self._first_line or len(self._titles) > MAX_TITLE_ROWS + 1):
            raise NotATable(
                f"{self.path}: has no rows of boxes (at least {MIN_NUMBERS} numbers each) "
                f"after at most {MAX_TITLE_ROWS} title rows"
            )

    def _has_decimal_comma(self) -> bool:
        sign = QUOTED_DECIMAL_COMMA if self._delimiter == "," else DECIMAL_COMMA
        if not sign.search(self._text):
            return False
        lines = (line for number, line in self._lines() if number >= self._first_line)
        rows = (self._split(line) for line in lines if "," in line and not COMMENT.match(line))
        return any("," in cell and is_number(cell) for cells in rows for cell in cells)


def _below_units(header_line: int, box: tuple[int, ...], rows: dict[int, list[str]]) -> int:
    """The line after the header, and after a row of units such as "px"."""
    number, cells = next(((n, cells) for n, cells in rows.items() if n > header_line), (0, []))
    has_box = any(cells[column] for column in box if column < len(cells))
    return 1 + (number if has_box and not any(map(is_number, cells)) else header_line)


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _indent(cells: list[str]) -> int:
    return next(column for column, cell in enumerate(cells) if cell)


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) and cell[-1] != ","


def _is_data(cells: list[str]) -> bool:
    return sum(map(is_number, cells)) >= MIN_NUMBERS
