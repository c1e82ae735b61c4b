"""A frame's way to safety boxes, as the node and `cpod replay` both go it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.detector.providers import Provider, Runtime
from cpod_ros.errors import MarginsError, OtherModel
from cpod_ros.fingerprint import ModelFingerprint
from cpod_ros.recordings.images import Image, decode


def model_settings(margins: Margins) -> ModelFingerprint:
    made_for = margins.contents.detector
    if not isinstance(made_for, ModelFingerprint):
        raise MarginsError(
            f"{margins.origin}: made from the recorded boxes of '{made_for.name}', not with a "
            "model; use it with margin_node or --detections-topic"
        )
    return made_for


def detector_for(
    model: Path, margins: Margins, provider: Provider = "auto", device_id: int = 0, threads: int = 0
) -> Detector:
    """The model with the settings that the margins were made with; refuses another model."""
    try:
        runtime = Runtime(provider, device_id, threads=threads)
        detector = Detector.as_in(model_settings(margins), model, runtime)
    except OtherModel as error:
        raise MarginsError(
            f"{margins.origin}: made for another model or other settings; {error}"
        ) from error
    margins.check_detector(detector.fingerprint)
    return detector


class Pipeline:
    """Exists only for a detector and margins that belong together."""

    def __init__(self, detector: Detector, margins: Margins) -> None:
        made_for = model_settings(margins)
        detector = detector.variant(
            score_threshold=made_for.score_threshold, nms_iou=made_for.nms_iou
        )
        margins.check_detector(detector.fingerprint)
        self.margins = margins
        self.detector = detector.variant(
            score_threshold=margins.lowest_threshold,
            classes=[name for name in detector.names if margins.group_of(name) >= 0],
            with_context=margins.needs_context,
        )
        self._letterbox = Letterbox(detector.input)

    def __call__(self, image: Image) -> SafetyBoxes:
        frame = self._letterbox.fill(decode(image, self.detector.input.size))
        self.margins.check_resolution(frame.frame_size)
        return self.finish(self.detector.infer(frame), frame)

    def finish(self, candidates: NDArray[np.float32], frame: Letterbox) -> SafetyBoxes:
        """Candidates do not depend on the margins, which may have been switched meanwhile."""
        self.margins.check_resolution(frame.frame_size)
        return self.margins.apply(self.detector.select(candidates, frame))
