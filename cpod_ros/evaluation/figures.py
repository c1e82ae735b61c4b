"""Every figure of an evaluation. The JSON, the table and the report are all drawn from these.

A field's name is its key in the JSON. docs/evaluation.md defines each.
"""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from cpod_ros.conformal.verdict import Verdict
from cpod_ros.margins.schema import Checksum, LabelKind

Interval = tuple[float, float]  # 95%
Share = float | None  # None where there is nothing to count


class Figures(BaseModel):
    """A field that is left at its default is left out of the JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class TheseRecordings(Figures):
    evidence: Verdict
    interval: Interval
    p_value: float


class Promised(Figures):
    """What the level promises, as measured."""

    measure: str
    target: float
    evidence: Verdict
    value: Share
    interval: Interval | None = None
    worst_part: str = ""
    samples: int = 0
    independent_units: int = 0
    p_value: float = 1.0  # the chance of so low a value if the promise is kept
    verdict: str  # `evidence`, in the words that older programs read
    these_recordings: TheseRecordings | None = None


class Tightness(Figures):
    coverage: Share
    stretch: float | None
    added_area: float | None
    coverage_by_size: list[Share]


class Group(Figures):
    """The promised measure on some of the frames."""

    name: str = ""  # of a recording
    truths: int
    recall: Share
    samples: int
    value: Share
    interval: Interval | None


class Band(Figures):
    """The labelled objects within some range of depth or height."""

    truths: int
    recall: Share
    coverage: Share
    objects_covered: Share


class Confusion(Figures):
    labelled: str
    detected_as: str
    count: int
    share: float  # of that class's labels


class Tally(NamedTuple):
    """One class's sums over one independent part of the data."""

    truths: int
    matched: int
    covered: int
    added_area: float  # of the matched
    bounded: int  # matched objects that have a distance bound and a true depth
    depth_share: float  # of those: bound / depth


class ForCompare(Figures):
    """What `cpod compare` needs beyond the figures themselves."""

    tallies: dict[str, Tally]  # by a name that only the same labels get
    luck: dict[str, float]  # each figure's deviation between calibrations of this size


class Escapes(Figures):
    recording: str
    id: str
    frames: int
    escapes: int
    longest_run: int


class EscapeRuns(Figures):
    tracks: int
    share_with_run_of: dict[str, Share]
    objects: list[Escapes]  # the longest run first


class Dropouts(Figures):
    recording: str
    id: str
    frames: int  # from the first that gave it a box to the last
    misses: int
    longest_run: int


class MissRuns(Figures):
    tracks: int
    share_with_run_of: dict[str, Share]
    objects: list[Dropouts]  # the longest run first


class Memory(Figures):
    """The matched objects by kind: detected in their frame, or only before it."""

    detected: int
    remembered: int
    detected_coverage: Share
    remembered_coverage: Share


class Bound(Figures):
    samples: int
    held: float
    held_by_unit: float
    interval: Interval
    evidence: Verdict
    p_value: float
    median_ratio: float  # of the bound to the true depth


class Distance(Bound):
    """Its `evidence` is against the promise if that of any promised part is."""

    target: float
    promised_groups: list[str]
    to_the_side: Bound | None
    by_group: dict[str, Bound]  # as promised: by estimated range, and by how a box is cut off
    by_true_depth: dict[str, Bound]
    held_to_the_side: Share  # by unit


class Curve(Figures):
    nominal: list[float]
    observed: list[float]


class ClassFigures(Figures):
    alpha: float
    score_threshold: float
    truths: int
    detections: int
    matched: int
    recall: Share
    precision: Share
    coverage: Share
    stretch: float | None
    added_area: float | None
    coverage_by_size: list[Share]
    size_limits_px: list[float]
    coverage_by_unit: Share
    coverage_by_side: dict[str, Share]
    raw_coverage: Share
    objects_covered: Share
    image_share: Share
    promised: Promised
    paper: Tightness | None
    by_recording: list[Group]
    by_attribute: dict[str, dict[str, Group]]
    escape_runs: EscapeRuns | None
    miss_runs: MissRuns | None
    memory: Memory | None
    distance: Distance | None
    curves: dict[str, Curve]  # by level
    risk: Share = None
    recall_interval: Interval | None
    objects_covered_interval: Interval | None
    at_stamp: Promised | None  # with a horizon: the same measure for the moment of capture alone
    first_sightings: Promised | None = None  # and for boxes whose speed is not known yet
    by_range: dict[str, Band]
    by_height: dict[str, Band]
    for_compare: ForCompare


class Summary(Figures):
    promise: str
    exact: bool
    exactness: str
    not_covered: list[str]
    level: str
    unit: str
    horizon_ms: float
    memory_ms: float
    bags: list[str]
    skipped_bags: dict[str, str]
    frames: int
    unlabelled_frames: int
    bad_frames: int
    silent_frames: int
    left_out: dict[str, int]
    frames_shared_with_calibration: int
    recordings: int
    is_video: bool
    frames_may_be_stills: bool
    min_height: float
    match_classes: str
    distance_promise: str | None
    labels: LabelKind  # of this evaluation
    labels_from: str
    calibration_labels: LabelKind
    checksums: list[Checksum]
    confusions: list[Confusion]  # the most frequent first
    classes: dict[str, ClassFigures]
