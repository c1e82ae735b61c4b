"""JSON label files, read one entry at a time: parsed whole, they need many times their size."""

import json
import re
from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TextIO, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from cpod_ros.labels.parsing.values import as_flag, as_id
from cpod_ros.labels.reading import ENTRY_TOO_LARGE, MAX_ENTRY
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.files import MEGABYTE
from cpod_ros.support.files.protection import protect_read

MAX_JSON_BYTES = 1536 * MEGABYTE  # BDD100K's training labels are just over 1 GB
CHUNK = 2 * MEGABYTE
SPACE = re.compile(r"\s*")
TOP = ""  # the key of a file that is one list
BLANK = ("", "none", "null")
T = TypeVar("T")
Many = Annotated[list[T], Field(fail_fast=True)]  # an error for each item could outgrow the file
Flag = Annotated[bool, BeforeValidator(as_flag)]
Id = Annotated[str, BeforeValidator(as_id)]


def _none_if_blank(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip().lower() in BLANK else value


OrBlank = Annotated[T | None, BeforeValidator(_none_if_blank)]


class Entry(BaseModel):
    """Keys in any letter case; numbers as text and text as numbers."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        return folded(data) if isinstance(data, dict) else data


def folded(data: dict[str, T]) -> dict[str, T]:
    return {key.strip().lower(): value for key, value in data.items()}


def validated(data: Any, shape: type[T], problem: str) -> T:
    """`problem` starts the message, as in "a.json: not COCO labels at images.3"."""
    try:
        return _adapter(shape).validate_python(data)  # type: ignore[arg-type,no-any-return]
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f".{step}" for step in first["loc"])
        raise RecordingError(f"{problem}{place}: {first['msg']}") from error


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def read_sections(path: Path) -> Iterator[tuple[str, Iterator[Any]]]:
    """Each top-level key, in lower case, with the items of its list or with its one value."""
    if path.stat().st_size > MAX_JSON_BYTES:
        raise RecordingError(f"{path}: larger than the limit of {MAX_JSON_BYTES // MEGABYTE} MB")
    protect_read(path)
    with path.open(encoding="utf-8-sig") as file:
        window = _Window(file, path)
        for key in window.keys() if window.peek() == "{" else [TOP]:
            entries = window.entries()
            yield key, entries
            deque(entries, maxlen=0)  # what the reader did not want
        if window.peek():
            raise window.error("text follows the end")


class _Window:
    """Steps through the outer two levels of a file. Python's decoder parses all that is inside."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path, self._decoder = file, path, json.JSONDecoder()
        self._text, self._at, self._lines_before, self._has_more = "", 0, 0, True

    def keys(self) -> Iterator[str]:
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise self.error("expected a key")
            key = self._value().strip().lower()
            self._expect(":")
            yield key

    def entries(self) -> Iterator[Any]:
        for _ in self._members("[", "]") if self.peek() == "[" else [None]:
            yield self._value()

    def peek(self) -> str:
        """The next character that is not white space. A whole entry lies ready behind it."""
        while True:
            self._at = SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if not self._has_more or len(self._text) - self._at > MAX_ENTRY:
                return self._text[self._at : self._at + 1]
            self._slide()

    def error(self, cause: str) -> RecordingError:
        line = self._lines_before + self._text.count("\n", 0, self._at) + 1
        return RecordingError(f"{self._path}: not valid JSON: {cause} at line {line}")

    def _slide(self) -> None:
        try:
            chunk = self._file.read(CHUNK)
        except UnicodeDecodeError as error:
            raise RecordingError(f"{self._path}: not UTF-8 text; save it as UTF-8") from error
        self._lines_before += self._text.count("\n", 0, self._at)
        self._text, self._at, self._has_more = self._text[self._at :] + chunk, 0, bool(chunk)

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._at += 1
                yield
        self._expect(closing)

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise self.error(f"expected '{character}'" if self.peek() else "it is cut off")
        self._at += 1

    def _value(self) -> Any:
        self.peek()
        try:
            value, self._at = self._decoder.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            is_too_long = error.pos - self._at > MAX_ENTRY or "Unterminated" in error.msg
            self._at = error.pos
            if is_too_long and self._has_more:
                raise RecordingError(f"{self._path}: {ENTRY_TOO_LARGE}") from error
            raise self.error(error.msg.removesuffix(" at")) from error
        except RecursionError as error:
            raise self.error("nested past the recursion limit") from error
        except ValueError as error:
            raise self.error("a number is too long") from error
        return value
