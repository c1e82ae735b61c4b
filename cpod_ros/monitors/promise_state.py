"""Whether the promise applies, and every reason why not. This module needs no ROS."""

from dataclasses import dataclass
from typing import Literal

OK, WARN, ERROR, STALE = range(4)  # diagnostic_msgs' levels

Cause = Literal[
    "inactive",
    "silent",
    "no_result",
    "refused",
    "late",
    "blinded",
    "frozen",
    "no_distance",
    "frame_gap",
    "unsafe_fusion",
    "drift",
    "compression",
    "unproven",
    "long_encounter",
    "unknown_class",
]
LEVELS: dict[Cause, int] = {
    "inactive": STALE,
    "silent": STALE,
    "no_result": STALE,
    "refused": ERROR,
    "late": ERROR,
    "blinded": ERROR,
    "frozen": ERROR,
    "no_distance": ERROR,
    "frame_gap": ERROR,
    "unsafe_fusion": ERROR,
    "drift": WARN,
    "compression": WARN,
    "unproven": WARN,
    "long_encounter": WARN,
    "unknown_class": WARN,
}


@dataclass(frozen=True)
class Reason:
    cause: Cause  # for programs
    text: str  # for people


INACTIVE = Reason("inactive", "the node is inactive")


@dataclass(frozen=True)
class PromiseState:
    """It applies only once someone has looked for every reason against it and found none."""

    reasons: tuple[Reason, ...] = (INACTIVE,)
    advice: tuple[str, ...] = ()  # the promise holds, but may not be the one that is needed

    @property
    def applies(self) -> bool:
        return not self.reasons

    @property
    def level(self) -> int:
        return max((LEVELS[reason.cause] for reason in self.reasons), default=OK)

    @property
    def values(self) -> dict[str, str]:
        """As `~/promise` gives it to programs."""
        causes = ",".join(reason.cause for reason in self.reasons)
        return {"applies": str(self.applies).lower(), "reasons": causes}

    def __str__(self) -> str:
        against = "; ".join(reason.text for reason in self.reasons)
        text = "the promise applies" if self.applies else f"the promise does not apply: {against}"
        return text + "".join(f" (advice: {each})" for each in self.advice)
