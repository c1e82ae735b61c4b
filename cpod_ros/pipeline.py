"""A frame's way to safety boxes, as the node and `cpod replay` both go it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cpod_ros.conformal.margins import Margins, SafetyBoxes
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.detector.providers import Provider
from cpod_ros.errors import MarginsError
from cpod_ros.fingerprint import ModelFingerprint
from cpod_ros.recordings.cdr import BoxMessage, Header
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
    made_for = model_settings(margins)
    detector = Detector(
        model,
        provider=provider,
        device_id=device_id,
        threads=threads,
        precision=made_for.precision,
        score_threshold=made_for.score_threshold,
        nms_iou=made_for.nms_iou,
    )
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
        return self.finish(self.prepare(image, self._letterbox))

    def prepare(self, image: Image, buffer: Letterbox) -> Letterbox:
        """Decode and fit. May run beside `finish`, on another buffer."""
        return buffer.fill(decode(image, self.detector.input.size))

    def finish(self, frame: Letterbox) -> SafetyBoxes:
        self.margins.check_resolution(frame.frame_size)
        return self.margins.apply(self.detector.detect(frame))


def box_messages(
    header: Header, result: SafetyBoxes, ids: Sequence[str] | None = None
) -> dict[str, BoxMessage]:
    """The messages of a frame by topic, the most urgent first. Ids default to row numbers."""
    ids = [str(row) for row in range(len(result))] if ids is None else ids
    found = result.detections
    boxes = {"safety_boxes": result.xyxy, "detections": found.xyxy, "inner_boxes": result.inner}
    return {
        topic: BoxMessage(header, replace(found, xyxy=xyxy), ids)
        for topic, xyxy in boxes.items()
        if xyxy is not None
    }
