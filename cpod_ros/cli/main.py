"""Entry point. Exit codes: 0, 1 for a check that failed, 2 for bad input."""

import logging
import os
import signal
import sys

import typer

from cpod_ros.cli import (
    audit,
    bench,
    calibrate,
    compare,
    demo,
    doctor,
    evaluate,
    importing,
    inspect,
    model,
    play,
    replay,
    sample,
    simulate,
)
from cpod_ros.cli.protection import protect_commands
from cpod_ros.support.errors import CpodError, one_line
from cpod_ros.support.text import printable

app = typer.Typer(
    help="Turn a detector's boxes into safety boxes, which hold their object with a stated "
    "probability. New here? Run `cpod demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, commands in {
    "Try it": {"demo": demo, "simulate": simulate},
    "Get labelled bags": {"inspect": inspect, "sample": sample, "import": importing},
    "Make margins, and test them": {
        "calibrate": calibrate,
        "evaluate": evaluate,
        "compare": compare,
        "replay": replay,
    },
    "On the vehicle": {"doctor": doctor, "play": play, "bench": bench, "audit": audit},
}.items():
    for name, module in commands.items():
        app.command(name, rich_help_panel=panel)(module.command)
app.add_typer(model.app, name="model", rich_help_panel="Get a model")
protect_commands(app)


class Lines(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()  # a bag is opened several times, but warned of once

    def emit(self, record: logging.LogRecord) -> None:
        line = printable(record.getMessage())
        if record.levelno < logging.WARNING:
            print(line, file=sys.stderr)
        elif line not in self._warned:
            self._warned.add(line)
            print(f"WARNING: {line}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    log = logging.getLogger("cpod_ros")
    log.handlers, log.propagate = [Lines()], False
    log.setLevel(logging.INFO)
    # We report a bad image ourselves, once.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleaned up
    arguments = sys.argv[1:] if arguments is None else arguments
    if "--ros-args" in arguments:  # a launch file adds these; rclpy reads them from sys.argv
        arguments = arguments[: arguments.index("--ros-args")]
    try:
        app(arguments, prog_name="cpod", obj=arguments)
    except (CpodError, OSError) as error:
        print(f"error: {one_line(error)}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
