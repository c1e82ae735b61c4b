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
)
from cpod_ros.cli.guards import guard_commands
from cpod_ros.errors import CpodError, one_line
from cpod_ros.text import printable

app = typer.Typer(
    help="Safety boxes with a stated probability of containing the detected object.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("demo")(demo.command)
app.add_typer(model.app, name="model")
app.command("import")(importing.command)
app.command("calibrate")(calibrate.command)
app.command("evaluate")(evaluate.command)
app.command("compare")(compare.command)
app.command("audit")(audit.command)
app.command("replay")(replay.command)
app.command("inspect")(inspect.command)
app.command("sample")(sample.command)
app.command("play")(play.command)
app.command("bench")(bench.command)
app.command("doctor")(doctor.command)
guard_commands(app)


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
    # We report a bad image or video ourselves, once.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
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
