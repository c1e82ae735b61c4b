"""Model families. Each is one module with the functions of `contract.Family`."""

from cpod_ros.detector.contract import Family
from cpod_ros.detector.families import darknet

FAMILIES: dict[str, Family] = {
    "darknet": darknet,
}
