"""What a margins file holds for the drift monitor."""

from pydantic import Field, model_validator

from cpod_ros.support.record import Record

ONLY_GROSS = "Only a gross change withdraws the promise."


class DriftModel(Record):
    statement: str  # its false alarms, in words
    features: list[str]
    score_threshold: float
    usual: list[tuple[float, float]]  # each feature's range; a gross change lies far outside it
    # With enough driving, a rolling mean shows a finer change too.
    level: float | None = None
    mean: list[float] = Field(default_factory=list)
    deviation: list[float] = Field(default_factory=list)  # of a rolling mean
    window: int = Field(default=1, ge=1, le=10_000)
    # A longer mean varies less, and so shows a smaller change that lasts.
    slow_window: int = Field(default=0, ge=0, le=10_000)
    slow_deviation: list[float] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check_lengths(self) -> "DriftModel":
        deviations = [] if self.level is None else [self.deviation]
        deviations += [self.slow_deviation] if self.slow_window else []
        lengths = {len(self.features), len(self.usual), *map(len, deviations)}
        lengths |= {len(self.mean)} if deviations else set()
        if len(lengths) > 1 or any(min(each) <= 0 for each in deviations):
            raise ValueError("each drift feature needs a range, a mean and a positive deviation")
        return self
