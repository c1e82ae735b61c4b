"""Darknet's cfg format: `[section]` headings over `key=value` lines."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from cpod_ros.support.errors import ModelError
from cpod_ros.support.files import MEGABYTE, read_text

MAX_SECTIONS = 2000


@dataclass(frozen=True)
class CfgSection:
    kind: str
    place: str  # file and line, for messages
    options: dict[str, str] = field(default_factory=dict)

    def error(self, cause: str) -> ModelError:
        return ModelError(f"{self.place}: [{self.kind}] {cause}")

    def numbers(self, key: str) -> list[float]:
        if key not in self.options:
            raise self.error(f"has no '{key}'")
        try:
            values = [float(part) for part in self.options[key].rstrip(",").split(",")]
        except ValueError:
            values = [math.nan]
        if not all(map(math.isfinite, values)):
            raise self.error(f"{key}={self.options[key]} is not a list of numbers")
        return values

    def number(self, key: str, default: float) -> float:
        value, *rest = self.numbers(key) if key in self.options else [default]
        if rest:
            raise self.error(f"{key}={self.options[key]} must be one number")
        return value

    def integers(self, key: str) -> list[int]:
        values = self.numbers(key)
        if not all(value.is_integer() for value in values):
            raise self.error(f"{key}={self.options[key]} must be whole numbers")
        return [int(value) for value in values]

    def integer(self, key: str, default: int | None = None, least: int = 0) -> int:
        if key not in self.options and default is not None:
            return default
        value, *rest = self.integers(key)
        if rest or not least <= value <= 16384:
            raise self.error(f"{key}={self.options[key]} must be one number, {least} to 16384")
        return value


def read_cfg(path: Path) -> list[CfgSection]:
    """The sections in order, `[net]` first."""
    sections: list[CfgSection] = []
    for number, raw in enumerate(read_text(path, MEGABYTE).splitlines(), 1):
        line = "".join(raw.split("#")[0].split()).lower()
        if not line or line.startswith(";"):
            continue
        if line.startswith("[") and line.endswith("]"):
            sections.append(CfgSection(line[1:-1], f"{path}, line {number}"))
        elif "=" in line and sections:
            key, value = line.split("=", 1)
            sections[-1].options.setdefault(key, value)  # Darknet takes the first, too
        else:
            raise ModelError(f"{path}, line {number}: expected [section] or key=value")
    if not sections or sections[0].kind not in ("net", "network"):
        raise ModelError(f"{path}: not a Darknet cfg: it must start with [net]")
    if len(sections) > MAX_SECTIONS:
        raise ModelError(f"{path}: more than {MAX_SECTIONS} layers")
    return sections
