"""The names that programs rely on, read from whichever cpod_ros is imported."""

import re
from typing import get_args, get_type_hints

from typer.main import get_command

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


def shown_in(pages):
    """What a release's manual promises to programs: its Python examples and a class's figures."""
    figures = pages["evaluation.md"].partition("## Figures")[2].partition("Beside `classes`")[0]
    first_cells = "".join(re.findall(r"^\| (`.*?`) \|", figures, re.MULTILINE))
    return {
        "python": re.findall(r"```python\n(.*?)```", pages["python.md"], re.DOTALL),
        "figures": re.findall(r"`(\w+)`", first_cells),
    }


def node_interface(peer, program, publishes=(), subscribes=("/camera_info",), **parameters):
    """A running node's topics, parameters and status keys, once it shows the topics given."""
    from rcl_interfaces.srv import GetParameters, ListParameters
    from rclpy.parameter import parameter_value_to_python

    peer.start(program, **parameters, **NODE_TOPIC_PARAMETERS)
    states = peer.states()
    peer.wait(lambda: states)
    published, subscribed = peer.topics(publishes, subscribes)
    names = peer.call("list_parameters", ListParameters, ListParameters.Request()).result.names
    values = peer.call("get_parameters", GetParameters, GetParameters.Request(names=names)).values
    return {
        "publishes": published,
        "subscribes": subscribed,
        "parameters": {
            name: "given" if name in parameters else parameter_value_to_python(value)
            for name, value in zip(names, values, strict=True)
            if name != "start_type_description_service"  # rclpy's own, and not in every release
        },
        "promise_keys": [pair.key for pair in states[-1].values],
    }
