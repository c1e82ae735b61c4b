import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import rclpy

from cpod_ros.ros.availability import distribution
from cpod_ros.ros.process import FAST_DDS_VARIABLES, use_dds_profiles

OLD, RANGE = "ROS_LOCALHOST_ONLY", "ROS_AUTOMATIC_DISCOVERY_RANGE"


def launch_files_suffix(root):
    """The value of `cpod_loopback`, whose conditions are Python once variables are filled in."""
    values = {}
    for let in ElementTree.parse(root / "launch" / "dds.launch.xml").iter("let"):
        if match := re.fullmatch(r'\$\(eval "(.*)"\)', let.get("value")):
            text = re.sub(r"\$\(env (\w+) (\w+)\)", lambda m: os.getenv(m[1], m[2]), match[1])
            values[let.get("name")] = eval(re.sub(r"\$\(var (\w+)\)", r"\1", text), {}, values)
    return values["cpod_loopback"]


@pytest.mark.parametrize(
    ("variables", "confined"),
    [
        ({}, ""),
        ({OLD: "1"}, "humble jazzy"),
        ({OLD: "1", RANGE: "SUBNET"}, "humble jazzy"),
        ({OLD: "0", RANGE: "LOCALHOST"}, "jazzy kilted rolling"),
        ({RANGE: "OFF"}, "jazzy kilted rolling"),
        ({RANGE: "subnet"}, "jazzy kilted rolling"),
        ({RANGE: "SYSTEM_DEFAULT"}, ""),
        ({RANGE: ""}, ""),
    ],
)
def test_only_the_variable_that_ros_obeys_picks_loopback(monkeypatch, root, variables, confined):
    for name in ("humble", "jazzy", "kilted", "rolling"):
        monkeypatch.setattr(os, "environ", {"ROS_DISTRO": name, **variables})
        use_dds_profiles()
        suffix = "_loopback" * (name in confined)
        variable = FAST_DDS_VARIABLES[name in ("humble", "jazzy")]
        assert Path(os.environ[variable]).name == f"fastdds{suffix}.xml"
        assert launch_files_suffix(root) == suffix


def test_the_distribution_is_known_without_being_sourced():
    wheels = Path(rclpy.__file__).parents[1].glob("ros_*_rclpy-*")
    if not (names := [wheel.name.split("_")[1] for wheel in wheels]):
        pytest.skip("ROS is not from wheels")
    assert names == [distribution()]


def test_doctor_names_a_loopback_variable_that_is_ignored(monkeypatch, cpod):
    monkeypatch.setenv("ROS_DISTRO", "humble")  # without a topic, doctor starts no node
    monkeypatch.setenv(RANGE, "LOCALHOST")
    monkeypatch.delenv(OLD, raising=False)
    assert f"humble ignores {RANGE}, so ROS is open to the network: set {OLD}=1" in " ".join(
        cpod("doctor").out.split()
    )
