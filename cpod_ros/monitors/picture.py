"""All that is judged from a frame's pixels and its compression alone."""

from collections.abc import Sequence

from cpod_ros.core.appearance import Appearance
from cpod_ros.images.compression import VIDEO, Compression, why_too_coarse
from cpod_ros.margins.picture_model import PictureModel
from cpod_ros.margins.schema import MarginsFile
from cpod_ros.monitors.blinded import BlindnessMonitor, least_structure, window_structure
from cpod_ros.monitors.frozen import FROZEN_FRAMES, IN_PART, FrozenMonitor
from cpod_ros.monitors.promise_state import Reason

USUAL_REPEATS = 0.001  # of the calibration's frames


def fit_picture(drives: Sequence[Sequence[Appearance]]) -> PictureModel:
    """From each drive's clean frames, in order."""
    windows = [window_structure(frame) for frames in drives for frame in frames]
    parts = 0
    for frames in drives:
        monitor = FrozenMonitor(FROZEN_FRAMES)
        parts += sum(monitor.fault(frame, parts_repeat=False) == IN_PART for frame in frames)
    return PictureModel(
        least_structure=least_structure(windows), parts_repeat=parts > USUAL_REPEATS * len(windows)
    )


class PictureMonitor:
    """One camera's. What it has seen outlasts a switch of margins."""

    def __init__(self, frozen_frames: int, margins: MarginsFile) -> None:
        self._frozen, self._coarseness = FrozenMonitor(frozen_frames), 0.0
        self.switch(margins)

    def switch(self, margins: MarginsFile) -> None:
        self._blindness = BlindnessMonitor(margins.picture)
        self._parts_repeat = bool(margins.picture and margins.picture.parts_repeat)
        self._calibrated_coarseness = margins.source.coarseness

    def reasons(self, appearance: Appearance, compression: Compression | None) -> list[Reason]:
        if compression and compression.coarseness is not None:
            self._coarseness = compression.coarseness
        # A video codec copies whatever hardly changes.
        parts_repeat = self._parts_repeat or bool(compression and compression.name in VIDEO)
        found = (
            Reason("blinded", self._blindness.fault(appearance)),
            Reason("frozen", self._frozen.fault(appearance, parts_repeat)),
            Reason("compression", why_too_coarse(self._coarseness, self._calibrated_coarseness)),
        )
        return [reason for reason in found if reason.text]
