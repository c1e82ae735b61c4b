"""When, in one bag, the promise would not have applied, and why."""

from dataclasses import dataclass, field

from cpod_ros.monitors.promise_state import PromiseState

JOIN_S = 1.0  # a fault that comes back this soon is one period


@dataclass
class Period:
    start: float  # seconds into the bag
    end: float
    cause: str  # as in the node's `reasons`; or "advice", which leaves the promise on
    text: str  # what the node would have said first

    @property
    def is_advice(self) -> bool:
        return self.cause == "advice"


@dataclass
class Timeline:
    name: str
    start_time: float  # of the bag, in seconds of its clock
    seconds: float = 0.0
    frames: int = 0
    withdrawn_seconds: float = 0.0
    periods: list[Period] = field(default_factory=list)  # by their start
    damaged_files: int = 0  # what they held could not be audited

    def __post_init__(self) -> None:
        self._latest: dict[str, Period] = {}

    @property
    def withdrawals(self) -> list[Period]:
        return [period for period in self.periods if not period.is_advice]

    def extend(self, until: float, state: PromiseState) -> None:
        """That was the state from the end of the timeline so far."""
        start, self.seconds = self.seconds, max(until, self.seconds)
        self.withdrawn_seconds += (self.seconds - start) * (not state.applies)
        causes = [(str(reason.cause), reason.text) for reason in state.reasons]
        for cause, text in [*causes, *(("advice", text) for text in state.advice)]:
            period = self._latest.get(cause)
            if not period or start - period.end > JOIN_S:
                period = self._latest[cause] = Period(start, start, cause, text)
                self.periods.append(period)
            period.end = self.seconds


def clock(seconds: float) -> str:
    """Such as 12:03.4."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
