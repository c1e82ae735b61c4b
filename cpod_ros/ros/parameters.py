"""Declare the settings as ROS parameters, and read them back."""

from dataclasses import Field
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from cpod_ros.errors import CpodError, one_line
from cpod_ros.ros.settings import checked, specs

T = TypeVar("T")


class Parameters:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._specs: dict[str, Field[Any]] = {}

    def declare(self, settings: type, prefix: str = "") -> None:
        """With a prefix, the parameters without one are the defaults."""
        for name, spec in specs(settings).items():
            default = self._node.get_parameter(name).value if prefix else spec.default
            self._specs[prefix + name] = spec
            self.check(prefix + name, self.declare_one(prefix + name, default, _descriptor(spec)))

    def declare_one(self, name: str, default: Any, descriptor: ParameterDescriptor) -> Any:
        try:
            return self._node.declare_parameter(name, default, descriptor).value
        except ParameterException as error:
            raise CpodError(f"parameter {name}: {one_line(error)}") from error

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
