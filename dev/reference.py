"""Write the manual's tables of flags and parameters from the code: `python dev/reference.py`."""

import re
from collections.abc import Iterator
from dataclasses import MISSING
from itertools import groupby
from pathlib import Path
from typing import Any, get_args, get_type_hints

from typer.main import get_command
from typer.utils import get_params_from_function

from cpod_ros.cli.main import app
from cpod_ros.ros import settings

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by dev/reference.py. Change the code, and run that. -->"
COMMANDS_INTRODUCTION = """\
`cpod COMMAND --help` prints the same. Every command exits with 0 on success, 1 for a check that
failed, and 2 for bad input, which never touches an existing output."""
PARAMETERS_INTRODUCTION = """\
Give a parameter as `-p NAME:=VALUE` after `--ros-args`, or copy
[`config/safety_node.yaml`](../config/safety_node.yaml) or
[`config/guard_node.yaml`](../config/guard_node.yaml) and pass it as `params_file`.
[Nodes](node.md#changing-parameters) says which may change while a node runs.

A node ends with one line and exit 2, so that no setting is lost in silence, if:

- a required parameter is missing;
- it is given an unknown one by `-p`, or in a section with its name;
- a `/**` section holds a near miss of one of its own, such as `breaking`. Other nodes' parameters
  may stand there;
- a file passes it by, but has a section for a node of its kind. The key `guard_node` reaches only
  `/guard_node`; `/**/guard_node` serves in any namespace.

Of two values, the later counts. A launch file's argument overrides the file only if you give it.
A single name will do for a list of one."""

# These are not in `settings`. test/ros/test_reference.py holds the page against running nodes.
DECLARED_BY_HAND = {
    "safety_node and margin_node": [
        ["`autostart`", "`true`", "Configure and activate at the start."],
        ["`cameras`", "", "Names of [several cameras](node.md#several-cameras): `[front, rear]`."],
    ],
    "guard_node": [
        ["`sources`", "`[safety_node]`", "Each camera's node, such as `/safety_node/front`."],
    ],
}


def commands_page() -> str:
    parts = [NOTICE, "# Commands and flags", COMMANDS_INTRODUCTION]
    for name, command in _commands("cpod", get_command(app)):
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        parts += [f"## {name}", _as_markdown(command.help)]
        about = get_params_from_function(command.callback)  # old typers lose an argument's help
        parts += [
            f"`{each.metavar or each.name.upper()}`: {about[each.name].default.help}"
            for each in arguments
        ]
        flags = [each for each in command.params if each not in arguments]
        hints = get_type_hints(command.callback)
        panels = list(dict.fromkeys([None, *(each.rich_help_panel for each in flags)]))
        flags.sort(key=lambda each: panels.index(each.rich_help_panel))
        for panel, own in groupby(flags, lambda each: each.rich_help_panel):
            rows = [_flag_row(each, hints[each.name]) for each in own]
            parts.append(_table([panel or "Flag", "Default", "Meaning"], rows))
    return "\n\n".join(parts) + "\n"


def _commands(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


def _as_markdown(about: str) -> str:
    return re.sub(r"^cpod .*", r"```sh\n\g<0>\n```", about, flags=re.MULTILINE)


def _flag_row(flag: Any, hint: Any) -> list[str]:
    names = ", ".join(f"`{name}`" for name in (*flag.opts, *flag.secondary_opts))
    default = "required" if flag.required else _shown(flag.default)
    if flag.is_flag:
        default = "on" if flag.default else "off"
    choices = [word for word in get_args(hint) if isinstance(word, str)]
    return [names, default, f"{flag.help or ''} {_one_of(choices)}"]


def parameters_page() -> str:
    shared = settings.specs(settings.StreamSettings)
    groups = {
        "safety_node and margin_node": [settings.StreamSettings],
        "safety_node only": [settings.ModelSettings, settings.CameraSettings],
        "margin_node only": [settings.BoxSettings],
        "guard_node": [settings.GuardSettings],
    }
    parts = [NOTICE, "# Parameters", PARAMETERS_INTRODUCTION]
    for title, kinds in groups.items():
        rows = [
            _parameter_row(name, spec)
            for kind in kinds
            for name, spec in settings.specs(kind).items()
            if not (title.endswith("only") and name in shared)
        ]
        rows += DECLARED_BY_HAND.get(title, [])
        parts += [f"## {title}", _table(["Parameter", "Default", "Meaning"], rows)]
    return "\n\n".join(parts) + "\n"


def _parameter_row(name: str, spec: Any) -> list[str]:
    limits = spec.metadata["limits"]
    is_range = limits and not isinstance(spec.default, str)
    allowed = f"From {limits[0]:g} to {limits[1]:g}." if is_range else _one_of(limits)
    default = "required" if spec.default is MISSING else _shown(spec.default)
    return [f"`{name}`", default, f"{spec.metadata['description']} {allowed}"]


def _shown(default: Any) -> str:
    if default is None or default == "":
        return ""
    return f"`{str(default).lower() if isinstance(default, bool) else default}`"


def _one_of(choices: Any) -> str:
    return f"One of {', '.join(f'`{each}`' for each in choices)}." if choices else ""


def _table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cell.strip() for cell in line)} |" for line in lines)


PAGES = {"commands.md": commands_page, "parameters.md": parameters_page}

if __name__ == "__main__":
    for file_name, page in PAGES.items():
        (DOCS / file_name).write_text(page())
