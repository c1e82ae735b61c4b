"""JSON and XML label files, read within limits."""

import io
from pathlib import Path
from typing import Any, TypeVar
from xml.etree.ElementTree import Element, ParseError

import pydantic_core
from defusedxml import DefusedXmlException, ElementTree
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from cpod_ros.errors import RecordingError, one_line
from cpod_ros.files import MEGABYTE, read_bytes, read_text

MAX_JSON_BYTES = 1536 * MEGABYTE  # BDD100K's training labels are just over 1 GB
MAX_XML_BYTES = 256 * MEGABYTE
MAX_XML_NESTING = 32
T = TypeVar("T")


class Entry(BaseModel):
    """Keys in any letter case; numbers as text and text as numbers."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        return {k.strip().lower(): v for k, v in data.items()} if isinstance(data, dict) else data


def read_json(path: Path) -> Any:
    try:
        return pydantic_core.from_json(read_text(path, MAX_JSON_BYTES))  # nests 200 deep at most
    except ValueError as error:
        raise RecordingError(f"{path}: not valid JSON: {one_line(error)}") from error


def validated(data: Any, shape: type[T], path: Path, format_name: str) -> T:
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top"
        raise RecordingError(f"{path}: not {format_name} at {place}: {first['msg']}") from error


def read_xml(path: Path) -> Element:
    """With tags and attribute names in lower case."""
    depth, root = 0, Element("empty")
    try:
        source = io.BytesIO(read_bytes(path, MAX_XML_BYTES).lstrip())
        for event, root in ElementTree.iterparse(source, ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > MAX_XML_NESTING:
                raise RecordingError(f"{path}: nested more than {MAX_XML_NESTING} deep")
            root.tag = root.tag.rpartition("}")[2].lower()
            root.attrib = {name.lower(): value for name, value in root.attrib.items()}
    except (ParseError, DefusedXmlException, LookupError, ValueError) as error:
        raise RecordingError(f"{path}: not valid XML: {one_line(error)}") from error
    return root
