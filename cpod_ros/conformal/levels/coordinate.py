"""`--level coordinate`: each side of a detected object, taken alone, lies inside."""

from cpod_ros.conformal.levels.base import PAPERS_LEVELS
from cpod_ros.conformal.levels.per_box import PerBoxLevel
from cpod_ros.core.boxes import SIDES, Floats


class CoordinateLevel(PerBoxLevel):
    measure = "worst side's coverage"
    curves = PAPERS_LEVELS
    quantiles = 4

    def columns(self, side_scores: Floats) -> Floats:
        return side_scores

    def held(self, sides_held: Floats) -> dict[str, Floats]:
        return {f"{side} side": held for side, held in zip(SIDES, sides_held.T, strict=True)}

    def claim(self, thing: str) -> str:
        where = "between its inner and" if self.settings.two_sided else "inside its"
        return f"any one side of {thing} lies {where} safety box"

    def limits(self, match_iou: float) -> list[str]:
        whole_box = "The whole box: all four sides hold together less often."
        return [*super().limits(match_iou), whole_box]
