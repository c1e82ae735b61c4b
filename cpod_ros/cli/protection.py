"""What holds for every command: its inputs are safe, and what it prints is only text."""

import logging
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import wraps
from io import TextIOBase
from pathlib import Path
from typing import Any, TextIO

import typer

from cpod_ros.cli.flags import with_groups
from cpod_ros.support.files import protecting
from cpod_ros.support.text import printable

log = logging.getLogger(__name__)

# Every other path is an input, so an output that is missing here can never be written.
OUTPUTS = frozenset({"output", "json_path", "report", "escapes", "plot", "video", "junit"})


def protect_commands(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.callback = command.callback and _protected(with_groups(command.callback))
    for group in app.registered_groups:
        if group.typer_instance:
            protect_commands(group.typer_instance)


def _protected(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**flags: Any) -> None:
        inputs: list[Path] = []
        outputs: list[Path] = []
        for name, value in flags.items():
            values = value if isinstance(value, list) else [value]
            (outputs if name in OUTPUTS else inputs).extend(
                each for each in values if isinstance(each, Path)
            )
        with (
            protecting(inputs, outputs),
            TextOnly(sys.stdout) as stdout,
            redirect_stdout(stdout),
            warnings.catch_warnings(),
        ):
            warnings.showwarning = _log_warning  # a library's may quote a class name
            command(**flags)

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
