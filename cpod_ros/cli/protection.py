"""What holds for every command: its inputs are safe, and what it prints is only text."""

import logging
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Signature, signature
from io import TextIOBase
from pathlib import Path
from typing import Any, TextIO

import typer

from cpod_ros.support.files import protecting
from cpod_ros.support.text import printable

log = logging.getLogger(__name__)

# Every other path is an input, so an output that is missing here can never be written.
OUTPUTS = frozenset({"output", "json_path", "report", "escapes", "plot", "video", "junit"})


def protect_commands(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.callback = command.callback and _protected(command.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            protect_commands(group.typer_instance)


def _protected(command: Callable[..., None]) -> Callable[..., None]:
    parameters = signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)
    }

    @wraps(command)
    def run(**flags: Any) -> None:
        inputs: list[Path] = []
        outputs: list[Path] = []
        for name, value in flags.items():
            values = value if isinstance(value, list) else [value]
            (outputs if name in OUTPUTS else inputs).extend(
                each for each in values if isinstance(each, Path)
            )
        for name, group in groups.items():
            flags[name] = group(*(flags.pop(field.name) for field in fields(group)))
        with (
            protecting(inputs, outputs),
            TextOnly(sys.stdout) as stdout,
            redirect_stdout(stdout),
            warnings.catch_warnings(),
        ):
            warnings.showwarning = _log_warning  # a library's may quote a class name
            command(**flags)

    # Typer is shown each flag of a group in the group's place.
    shown = [
        flag.replace(kind=flag.KEYWORD_ONLY)
        for name, own in parameters.items()
        for flag in (signature(groups[name]).parameters.values() if name in groups else [own])
    ]
    run.__signature__ = Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in shown}
    return run


def _log_warning(message: object, *_: Any, **__: Any) -> None:
    log.warning("%s", message)


class TextOnly(TextIOBase):
    """Of the control characters, lets only the end of a line through."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write("\n".join(map(printable, text.split("\n"))))
        return len(text)

    def flush(self) -> None:
        self._stream.flush()
