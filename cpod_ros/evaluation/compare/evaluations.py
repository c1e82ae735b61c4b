"""What a comparison reads of an evaluation. Other keys may come and go between releases."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from cpod_ros.support.errors import CpodError
from cpod_ros.support.files import MEGABYTE, read_text

MAX_BYTES = 100 * MEGABYTE
Interval = tuple[float, float]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False)


class Tally(NamedTuple):
    """One class's sums over one independent part of the data."""

    truths: float = 0
    matched: float = 0
    covered: float = 0
    added_area: float = 0
    bounded: float = 0
    depth_share: float = 0


def _known_sums(sums: Any) -> Any:
    if not isinstance(sums, list) or len(sums) < len(Tally._fields):
        raise ValueError(f"it needs {len(Tally._fields)} sums")
    return sums[: len(Tally._fields)]


class ForCompare(Part):
    tallies: dict[str, Annotated[Tally, BeforeValidator(_known_sums)]]
    luck: dict[str, float]


class Tested(Part):
    p_value: float


class Promised(Part):
    target: float
    value: float | None
    p_value: float
    measure: str = "what is promised"
    interval: Interval | None = None
    these_recordings: Tested | None = None

    @model_validator(mode="before")
    @classmethod
    def _untested(cls, given: Any) -> Any:
        """Without a value there was no test."""
        is_untested = isinstance(given, dict) and given.get("value") is None
        return {"p_value": 1.0} | given if is_untested else given


class Distance(Tested):
    target: float
    held_by_unit: float
    interval: Interval | None = None


class ClassFigures(Part):
    for_compare: ForCompare
    promised: Promised
    distance: Distance | None = None
    alpha: float | None = None
    recall_interval: Interval | None = None
    objects_covered_interval: Interval | None = None

    @property
    def has_labels(self) -> bool:
        return any(tally.truths for tally in self.for_compare.tallies.values())


class Checksum(Part):
    of: str
    sha256: str
    name: str = ""


class Evaluated(Part):
    classes: dict[str, ClassFigures]
    checksums: list[Checksum]
    frames_shared_with_calibration: int
    recordings: int
    is_video: bool
    # The rest is only told to the reader.
    promise: str = ""
    level: Any = None
    horizon_ms: Any = None
    memory_ms: Any = None
    min_height: Any = None
    match_classes: Any = None
    labels: Any = None


def read_evaluation(path: Path) -> Evaluated:
    try:
        return Evaluated.model_validate_json(read_text(path, MAX_BYTES))
    except ValidationError as error:
        problems = error.errors()
        place = ".".join(map(str, problems[0]["loc"]))
        if problems[0]["type"] != "missing":
            cause = f"{problems[0]['msg']} at '{place}'" if place else problems[0]["msg"]
            message = f"not a file from `cpod evaluate --json`, or damaged: {cause}"
        elif place == "classes":
            message = "not a file from `cpod evaluate --json`"
        else:
            message = (
                f"lacks '{place}', which a comparison needs; run `cpod evaluate --json` again, "
                "with the same margins"
            )
        raise CpodError(f"{path}: {message}") from error
