"""Declare the settings as ROS parameters, and read them back."""

from collections.abc import Iterable
from dataclasses import Field
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from cpod_ros.errors import CpodError, one_line
from cpod_ros.ros.settings import checked, specs

T = TypeVar("T")


class Parameters:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._specs: dict[str, Field[Any]] = {}
        self._inheriting: set[str] = set()  # cameras' parameters that nobody has set

    def declare(self, settings: type, prefix: str = "") -> None:
        """With a prefix, the parameters without one are the defaults."""
        for name, spec in specs(settings).items():
            default = self._node.get_parameter(name).value if prefix else spec.default
            self._specs[prefix + name] = spec
            if prefix and not self._is_given(prefix + name):
                self._inheriting.add(prefix + name)
            self.check(prefix + name, self.declare_one(prefix + name, default, _descriptor(spec)))

    def declare_one(self, name: str, default: Any, descriptor: ParameterDescriptor) -> Any:
        try:
            return self._node.declare_parameter(name, default, descriptor).value
        except ParameterException as error:
            raise CpodError(f"parameter {name}: {one_line(error)}") from error

    def note_set(self, names: Iterable[str]) -> None:
        self._inheriting.difference_update(names)

    def pass_defaults_on(self) -> None:
        """A plain parameter may have been set since the cameras' own were declared."""
        names = set(self._inheriting)
        plain = {name: self._node.get_parameter(name.rpartition(".")[2]) for name in names}
        self._node.set_parameters([Parameter(name, value=p.value) for name, p in plain.items()])
        self._inheriting = names

    def _is_given(self, name: str) -> bool:
        """Whether the command line or a parameter file names it."""
        given = self.declare_one(name, None, ParameterDescriptor(dynamic_typing=True))
        self._node.undeclare_parameter(name)
        return given is not None

    def is_ours(self, name: str) -> bool:
        return name in self._specs

    def check(self, name: str, value: Any) -> Any:
        return checked(self._specs[name], name, value)

    def read(self, settings: type[T], prefix: str = "") -> T:
        names = {name: prefix + name for name in specs(settings)}
        value = self._node.get_parameter
        return settings(
            **{name: self.check(full, value(full).value) for name, full in names.items()}
        )


def _descriptor(spec: "Field[Any]") -> ParameterDescriptor:
    kind, limits = type(spec.default), spec.metadata["limits"]
    descriptor = ParameterDescriptor(description=spec.metadata["description"])
    descriptor.dynamic_typing = kind is float  # so that `timeout:=2` is no type error
    if limits and kind is float:
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=limits[0], to_value=limits[1])
        ]
    elif limits and kind is int:
        descriptor.integer_range = [IntegerRange(from_value=limits[0], to_value=limits[1])]
    elif limits:
        descriptor.additional_constraints = f"one of {', '.join(limits)}"
    return descriptor
