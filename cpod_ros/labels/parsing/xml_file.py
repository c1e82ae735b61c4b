"""XML label files, read one child of the root at a time."""

import io
import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from cpod_ros.core.boxes import Size
from cpod_ros.labels.reading import ENTRY_TOO_LARGE, MAX_ENTRY
from cpod_ros.support.errors import RecordingError, one_line
from cpod_ros.support.files import MEGABYTE, read_bytes

MAX_XML_BYTES = 256 * MEGABYTE
MAX_NESTING = 32
MAX_ELEMENTS = 500_000  # of one entry; parsing 16 MB of empty ones would take half a minute
MAX_NAMES = 100_000  # the parser remembers each; VOC's polygons have two a corner


class _Source(io.BytesIO):
    """Stops the parser in the midst of an entry that is too large."""

    entry_start = 0

    def read(self, size: int | None = -1) -> bytes:
        if self.tell() - self.entry_start > MAX_ENTRY:
            raise OverflowError(ENTRY_TOO_LARGE)
        return super().read(size)


def read_elements(path: Path) -> Iterator[Element]:
    """The root, for its tag, and then each child, valid until the next. Names are in lower case."""
    source = _Source(read_bytes(path, MAX_XML_BYTES).lstrip())
    parents: list[Element] = []
    names: set[str] = set()
    elements = 0
    try:
        for event, element in ElementTree.iterparse(source, ("start", "end")):
            if event == "start":
                names.update((element.tag, *element.keys()))
                if len(parents) == MAX_NESTING:
                    raise OverflowError(f"nested more than {MAX_NESTING} deep")
                if len(names) > MAX_NAMES:
                    raise OverflowError(f"has more than {MAX_NAMES:,} kinds of tag and attribute")
                if (elements := elements + 1) > MAX_ELEMENTS:
                    raise OverflowError(f"has an entry of more than {MAX_ELEMENTS:,} elements")
                _fold_names(element)
                parents.append(element)
                if len(parents) == 1:
                    yield element
            else:
                parents.pop()
                if len(parents) == 1:
                    yield element
                    parents[0].remove(element)
                    element.clear()
                    source.entry_start, elements = source.tell(), 0
    except OverflowError as error:
        raise RecordingError(f"{path}: {error}") from error
    except (ParseError, DefusedXmlException, LookupError, ValueError) as error:
        raise RecordingError(f"{path}: not valid XML: {one_line(error)}") from error


def _fold_names(element: Element) -> None:
    element.tag = element.tag.rpartition("}")[2].lower()
    if attributes := element.items():
        element.attrib = {name.lower(): value for name, value in attributes}


def number(text: str | None, place: object) -> float:
    try:
        value = float((text or "").replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise RecordingError(f"{place}: expected a number, found '{(text or '').strip()[:40]}'")
    return value


def image_size(width: str | None, height: str | None, place: object) -> Size | None:
    sides = number(width or "0", place), number(height or "0", place)
    return (int(sides[0]), int(sides[1])) if all(0 < side < 1e9 for side in sides) else None
