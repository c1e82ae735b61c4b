"""What both nodes share: lifecycle, parameters and diagnostics."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from cpod_ros.monitors.promise_state import ERROR, STALE
from cpod_ros.ros.parameters import Parameters
from cpod_ros.ros.settings import SWITCHABLE, StreamSettings
from cpod_ros.ros.stream import Stream
from cpod_ros.ros.transport.publishers import status_message
from cpod_ros.support.errors import CpodError, one_line
from cpod_ros.support.text import printable

TICK_S, DIAGNOSTICS_S = 0.1, 1.0
SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class ManagedNode(LifecycleNode):
    def __init__(
        self,
        name: str,
        stream_settings: type[StreamSettings],
        *shared_settings: type,
        **options: Any,
    ) -> None:
        super().__init__(name, **options)
        self.streams: dict[str, Stream[Any]] = {}
        self.failure = ""
        self.after_loading: Callable[[], None] = lambda: None
        self.declared = Parameters(self)
        self.declared.declare(stream_settings)
        for settings in shared_settings:
            self.declared.declare(settings)
        about = ParameterDescriptor(
            description="Configure and activate at the start.", read_only=True
        )
        self.autostart = self.declared.declare_one("autostart", True, about)
        cameras = self.declared.declare_names(
            "cameras", [""], "Names of several cameras, each with its own topics."
        )
        self.cameras: list[str] = [name for name in cameras if name] or [""]
        for camera in filter(None, self.cameras):
            if not re.fullmatch(r"[A-Za-z]\w*", camera, re.ASCII) or self.cameras.count(camera) > 1:
                raise CpodError(f"parameter cameras: '{camera}' is repeated or not a topic's name")
            self.declared.declare(stream_settings, f"{camera}.")
        self.declared.refuse_mistakes(name)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.every(TICK_S, self._tick)
        self.every(DIAGNOSTICS_S, self._diagnose)

    def every(self, seconds: float, callback: Callable[[], object]) -> None:
        """On a steady clock, so that a paused simulation still shows a silent camera."""
        self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def load(self) -> None:
        """Call `add_stream` for each of `cameras`."""
        raise NotImplementedError

    def add_stream(self, stream: Stream[Any]) -> None:
        self.streams[stream.name] = stream
        stream.start()

    def unload(self) -> None:
        for stream in self.streams.values():
            stream.deactivate()
            stream.close()
        self.streams = {}

    def on_configure(self, _: Any) -> Any:
        try:
            self.declared.pass_defaults_on()
            self.load()
        except Exception as error:  # rclpy would swallow it without a word
            return self._fail(error, undo=self.unload)
        self.failure = ""
        self.after_loading()
        return SUCCESS

    def on_activate(self, state: Any) -> Any:
        try:
            for stream in self.streams.values():
                stream.activate()
        except Exception as error:
            return self._fail(error, undo=lambda: self.on_deactivate(state))
        return SUCCESS

    def on_deactivate(self, _: Any) -> Any:
        for stream in self.streams.values():
            stream.deactivate()
        return SUCCESS

    def on_cleanup(self, _: Any) -> Any:
        self.unload()
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def _fail(self, error: Exception, undo: Callable[[], None]) -> Any:
        self.failure = _cause_of(error)
        if not self.autostart:  # else `run` ends with it
            self.get_logger().error(self.failure)
        undo()
        return FAILURE

    def _on_parameters(self, parameters: Sequence[Any]) -> SetParametersResult:
        """All of a request takes effect, or none of it."""
        changes: dict[str, dict[str, Any]] = {}
        try:
            for parameter in (p for p in parameters if self.declared.is_ours(p.name)):
                value = self.declared.check(parameter.name, parameter.value)
                camera, _, name = parameter.name.rpartition(".")
                if self.streams and name not in SWITCHABLE:
                    raise CpodError(f"{parameter.name} can change only while unconfigured")
                if self.streams and camera not in self.streams:
                    raise CpodError(f"set a camera's own, such as {self.cameras[0]}.{name}")
                changes.setdefault(camera, {})[name] = value
            switches = [
                stream.prepare_switch(changes[camera])
                for camera, stream in self.streams.items()
                if camera in changes
            ]
        except Exception as error:  # whatever it is, the old margins still hold
            self.get_logger().error(f"Nothing changed: {_cause_of(error)}")
            return SetParametersResult(successful=False, reason=_cause_of(error))
        self.declared.note_set(parameter.name for parameter in parameters)
        for switch in switches:
            switch()
        return SetParametersResult(successful=True)

    def _tick(self) -> None:
        for stream in self.streams.values():
            stream.tick()

    def _diagnose(self) -> None:
        statuses = [stream.diagnose() for stream in self.streams.values()]
        if not statuses:
            level = ERROR if self.failure else STALE
            name = f"{self.get_fully_qualified_name()}: promise"
            statuses = [status_message(name, level, self.failure or "unconfigured", {})]
        message = DiagnosticArray(status=statuses)
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def _cause_of(error: Exception) -> str:
    is_bad_input = isinstance(error, CpodError | OSError)
    return printable(one_line(error) if is_bad_input else f"unexpected {error!r}")
