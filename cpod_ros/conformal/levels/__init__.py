"""What a promise can be about: a module for each `--level`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from cpod_ros.conformal.levels.base import Level, Settings

LEVELS: dict[str, type[Level]] = {
    "coordinate": resolve_name(f"{__name__}.coordinate:CoordinateLevel"),
    "box": resolve_name(f"{__name__}.box:BoxLevel"),
    "encounter": resolve_name(f"{__name__}.encounter:EncounterLevel"),
    "image": resolve_name(f"{__name__}.image:ImageLevel"),
    "risk": resolve_name(f"{__name__}.risk:RiskLevel"),
}

if TYPE_CHECKING:
    LevelName = str
else:  # the flag, `Options` and the margins file all take their choices from here
    LevelName = Literal[tuple(LEVELS)]


def level_of(settings: Settings) -> Level:
    return LEVELS[settings.level](settings)
