"""Detections with their margins."""

from dataclasses import dataclass

from cpod_ros.core.boxes import Detections, Floats, Ints


@dataclass(frozen=True)
class SafetyBoxes:
    """Row by row: a detection, its safety box `xyxy` and, if two-sided, its `inner` box.

    >>> corners = margins.apply(detector(image)).xyxy
    """

    detections: Detections
    rows: Ints  # where each was among the detections that were given
    xyxy: Floats
    inner: Floats | None
    remembered: int | None = None  # how many of the last rows are; None without a memory

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def detected(self) -> Detections:
        """Without the remembered ones."""
        return self.detections[: -self.remembered] if self.remembered else self.detections
