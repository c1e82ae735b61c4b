"""`--level box`: a detected object lies inside its safety box."""

from cpod_ros.conformal.levels.base import PAPERS_LEVELS, Settings
from cpod_ros.conformal.levels.per_box import PerBoxLevel
from cpod_ros.core.boxes import Floats


class BoxLevel(PerBoxLevel):
    measure = "coverage"
    flags = (*PerBoxLevel.flags, "combine")
    curves: tuple[str, ...] = PAPERS_LEVELS

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.combine == "bonferroni":
            self.quantiles = self.alpha_shares = 4

    def columns(self, side_scores: Floats) -> Floats:
        return side_scores if self.quantiles == 4 else side_scores.max(axis=1, keepdims=True)

    def held(self, sides_held: Floats) -> dict[str, Floats]:
        return {"": sides_held.min(axis=1, initial=1)}

    def claim(self, thing: str) -> str:
        if self.settings.two_sided:
            return f"{thing} has all its sides between its inner and safety box"
        return f"{thing} lies inside its safety box"
