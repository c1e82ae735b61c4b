"""How margins vary from box to box: a module for each `--score`."""

from typing import TYPE_CHECKING, Literal

from cpod_ros.conformal.scores.adaptive import AdaptiveScore
from cpod_ros.conformal.scores.additive import AdditiveScore
from cpod_ros.conformal.scores.base import Score
from cpod_ros.conformal.scores.multiplicative import MultiplicativeScore
from cpod_ros.conformal.scores.shaped import ShapedScore

SCORES: dict[str, type[Score]] = {
    "additive": AdditiveScore,
    "multiplicative": MultiplicativeScore,
    "shaped": ShapedScore,
    "adaptive": AdaptiveScore,
}

if TYPE_CHECKING:
    ScoreName = str
    ScoreChoice = str
else:  # the flag, `Options` and the margins file all take their choices from here
    ScoreName, ScoreChoice = Literal[tuple(SCORES)], Literal[("auto", *SCORES)]
