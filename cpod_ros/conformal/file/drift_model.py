"""What a margins file holds for the drift monitor."""

from pydantic import Field, model_validator

from cpod_ros.record import Record


class DriftModel(Record):
    statement: str  # its false alarms, in words
    features: list[str]
    mean: list[float]
    deviation: list[float]  # of a rolling mean
    window: int = Field(ge=1, le=10_000)
    level: float
    score_threshold: float
    # A longer mean varies less, and so shows a smaller change that lasts.
    slow_window: int = Field(default=0, ge=0, le=10_000)
    slow_deviation: list[float] = Field(default_factory=list)
    only_advises: bool = False  # too little data to bound false alarms, so the promise stays on

    @model_validator(mode="after")
    def _check_lengths(self) -> "DriftModel":
        deviations = [self.deviation, *[self.slow_deviation] * bool(self.slow_window)]
        lengths = {len(self.features), len(self.mean), *map(len, deviations)}
        if len(lengths) > 1 or min(map(min, deviations)) <= 0:
            raise ValueError("each drift feature needs a mean and a positive deviation")
        return self
