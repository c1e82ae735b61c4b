"""How margins vary from box to box: a module for each `--score`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from cpod_ros.conformal.scores.base import Score

SCORES: dict[str, type[Score]] = {
    "additive": resolve_name(f"{__name__}.additive:AdditiveScore"),
    "multiplicative": resolve_name(f"{__name__}.multiplicative:MultiplicativeScore"),
    "shaped": resolve_name(f"{__name__}.shaped:ShapedScore"),
    "adaptive": resolve_name(f"{__name__}.adaptive:AdaptiveScore"),
}

if TYPE_CHECKING:
    ScoreName = str
    ScoreChoice = str
else:  # the flag, `Options` and the margins file all take their choices from here
    ScoreName, ScoreChoice = Literal[tuple(SCORES)], Literal[("auto", *SCORES)]
