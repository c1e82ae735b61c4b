"""The names that programs rely on, read from whichever cpod_ros is imported."""

import inspect
from typing import get_args, get_type_hints

from typer.main import get_command

import cpod_ros
from cpod_ros.cli.main import app

NODE_TOPIC_PARAMETERS = {"ground": True, "camera_height": 1.5}  # so that every topic is there


def commands(command=None, name="cpod"):
    """For each command, its flags and arguments with their defaults and choices."""
    command = command or get_command(app)
    if hasattr(command, "commands"):
        return {
            key: value
            for word, own in command.commands.items()
            for key, value in commands(own, f"{name} {word}").items()
        }
    hints = get_type_hints(command.callback)
    return {
        name: {
            spelling: {
                "default": str(flag.default),
                "choices": [word for word in get_args(hints[flag.name]) if isinstance(word, str)],
            }
            for flag in command.params
            for spelling in (*flag.opts, *flag.secondary_opts)
        }
    }


def exported():
    """Each exported name's module, and the arguments of it and of its public methods."""
    found = {}
    for name in cpod_ros.__all__:
        thing = getattr(cpod_ros, name)
        members = {"": thing} if name != "CpodError" else {}
        if inspect.isclass(thing):
            members |= {key: getattr(thing, key) for key in vars(thing) if key[0] != "_"}
        found[name] = {
            "module": thing.__module__,
            "members": {
                key: list(inspect.signature(member).parameters) if callable(member) else []
                for key, member in members.items()
            },
        }
    return found


def key_paths(data, prefix=""):
    """Every path of keys in a JSON value."""
    if isinstance(data, list):
        return {path for item in data for path in key_paths(item, prefix)}
    if not isinstance(data, dict):
        return {prefix}
    return {path for key, item in data.items() for path in key_paths(item, f"{prefix}/{key}")}


def node_interface(peer, program, **parameters):
    """A running node's topics, parameters and status keys."""
    from rcl_interfaces.srv import GetParameters, ListParameters
    from rclpy.parameter import parameter_value_to_python

    peer.start(program, **parameters, **NODE_TOPIC_PARAMETERS)
    states, graph = peer.states(), peer.node
    peer.wait(lambda: states and graph.count_subscribers(f"{peer.namespace}/camera_info"))
    status = peer.diagnostics()
    names = peer.call("list_parameters", ListParameters, ListParameters.Request()).result.names
    values = peer.call("get_parameters", GetParameters, GetParameters.Request(names=names)).values

    def topics(lookup):
        found = lookup(program, peer.namespace)
        return {topic.removeprefix(peer.namespace): kinds[0] for topic, kinds in sorted(found)}

    return {
        "publishes": topics(graph.get_publisher_names_and_types_by_node),
        "subscribes": topics(graph.get_subscriber_names_and_types_by_node),
        "parameters": {
            name: "given" if name in parameters else parameter_value_to_python(value)
            for name, value in zip(names, values, strict=True)
            if name != "start_type_description_service"  # rclpy's own, and not in every release
        },
        "promise_keys": [pair.key for pair in states[-1].values],
        "diagnostics_keys": list(status),
    }
