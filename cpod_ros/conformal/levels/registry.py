"""What a promise can be about: a module for each `--level`."""

from typing import TYPE_CHECKING, Literal

from cpod_ros.conformal.levels.base import Level, Settings
from cpod_ros.conformal.levels.box import BoxLevel
from cpod_ros.conformal.levels.coordinate import CoordinateLevel
from cpod_ros.conformal.levels.encounter import EncounterLevel
from cpod_ros.conformal.levels.image import ImageLevel
from cpod_ros.conformal.levels.risk import RiskLevel

LEVELS: dict[str, type[Level]] = {
    "coordinate": CoordinateLevel,
    "box": BoxLevel,
    "encounter": EncounterLevel,
    "image": ImageLevel,
    "risk": RiskLevel,
}

if TYPE_CHECKING:
    LevelName = str
else:  # the flag, `Options` and the margins file all take their choices from here
    LevelName = Literal[tuple(LEVELS)]


def level_of(settings: Settings) -> Level:
    return LEVELS[settings.level](settings)
