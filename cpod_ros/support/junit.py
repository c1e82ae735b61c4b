"""Checks and their outcomes, as JUnit XML for a CI server."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from cpod_ros.support.files import write_atomically
from cpod_ros.support.text import printable


@dataclass(frozen=True)
class Check:
    name: str
    failures: Sequence[str] = ()  # none if it passed
    finding: str = ""  # what was measured, either way


def write_junit(checks: Sequence[Check], name: str, path: Path) -> None:
    name, failures = printable(name), sum(bool(check.failures) for check in checks)
    counts = {"tests": str(len(checks)), "failures": str(failures), "errors": "0"}
    suite = ElementTree.Element("testsuite", counts, name=name)
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=printable(check.name))
        if lines := list(map(printable, check.failures)):
            ElementTree.SubElement(case, "failure", message=lines[0]).text = "\n".join(lines)
        if check.finding:
            ElementTree.SubElement(case, "system-out").text = printable(check.finding)
    write_atomically(path, ElementTree.tostring(suite, "utf-8", xml_declaration=True))
