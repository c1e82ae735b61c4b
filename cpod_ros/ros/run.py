"""A node as a process. Whatever affects the whole process is set here, never in a node."""

import gc
import logging
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from cpod_ros.ros import process
from cpod_ros.ros.managed_node import SUCCESS, ManagedNode
from cpod_ros.support.errors import CpodError, one_line
from cpod_ros.support.text import printable

COLLECT_GARBAGE_S = 1.0
USAGE = """Usage: {program} --ros-args [--params-file FILE] [-p NAME:=VALUE] [-r TOPIC:=OTHER]
The manual lists its parameters in docs/parameters.md."""
N = TypeVar("N", bound=Node)


class RosLog(logging.Handler):
    def __init__(self, node: ManagedNode) -> None:
        super().__init__(logging.WARNING)
        self._node = node

    def emit(self, record: logging.LogRecord) -> None:
        self._node.get_logger().warning(printable(record.getMessage()))


def run(make_node: Callable[[], ManagedNode]) -> None:
    spin(make_node, begin=_begin, end=lambda node: node.unload())


def _begin(node: ManagedNode) -> None:
    logging.getLogger("cpod_ros").addHandler(RosLog(node))
    node.after_loading = process.settle
    node.every(COLLECT_GARBAGE_S, gc.collect)  # only what is newer than `process.settle`
    if node.autostart:
        if node.trigger_configure() != SUCCESS:
            raise CpodError(node.failure or "the node could not be configured")
        if node.trigger_activate() != SUCCESS:
            raise CpodError(node.failure or "the node could not be activated")


def spin(
    make_node: Callable[[], N],
    end: Callable[[N], None],
    begin: Callable[[N], None] = lambda _: None,
) -> None:
    """Until SIGINT or SIGTERM, then exit 0. Bad input is one line and exit 2."""
    if {"-h", "--help"} & {*sys.argv[1:2]}:
        print(USAGE.format(program=Path(sys.argv[0]).stem))
        return
    stopped: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stopped.append(number))
    process.use_dds_profiles()
    node = None
    try:
        try:
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:  # such as a parameter file that does not parse
            raise CpodError(one_line(error)) from error
        begin(node := make_node())
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stopped:
            executor.spin_once()  # the node's timer wakes it
        executor.shutdown()  # left to Python's exit, it may be torn down twice, with a traceback
    except CpodError as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        sys.exit(2)
    finally:
        if node:
            end(node)
            node.destroy_node()
        rclpy.try_shutdown()
