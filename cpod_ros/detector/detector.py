"""The one detection path, for the node and the offline tools alike."""

import copy
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from cpod_ros.core.boxes import Detections, Floats, Ints, Pixels, Size
from cpod_ros.core.classes import canonical
from cpod_ros.core.fingerprint import ModelFingerprint, Precision
from cpod_ros.core.picture import Picture
from cpod_ros.detector.context import describe
from cpod_ros.detector.graph import metadata
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.detector.model import SEEN_FRAMES, open_model, wrap, wrapping_sha256
from cpod_ros.detector.operators import can_be_captured
from cpod_ros.detector.providers import Provider, Runtime
from cpod_ros.detector.session import start
from cpod_ros.support.arguments import checked
from cpod_ros.support.errors import FrameError, ModelError, one_line

log = logging.getLogger(__name__)

# Raise this whenever the same frame and settings would give other boxes or other context.
PATH_VERSION = 1
SCORE_FLOOR = 0.01
CLASS_SPACING = 2.0**26  # boxes of different classes, moved this far apart, never overlap


@checked
class Detector:
    """Finds objects in frames. Not thread-safe: it reuses its buffers.

    Args:
        model: an ONNX file.
        provider, device_id, precision: where the network runs; "auto" is CUDA if that works.
        threads: on the CPU; 0 is one a core.
        score_threshold: a higher one only removes boxes; those that remain are the same.
        nms_iou: the overlap at which a box suppresses another.
        format, size, names: the family, input size and classes, if the file does not show them.

    `cpu_operators` are the kinds that a GPU provider leaves to the CPU, and `fallback` says what
    was given up to start.

    >>> found = Detector("model.onnx", score_threshold=0.5)(image)
    """

    def __init__(
        self,
        model: Path | str,
        *,
        provider: Provider = "auto",
        device_id: int = 0,
        precision: Precision = "fp32",
        threads: int = 0,
        score_threshold: float = 0.5,
        nms_iou: float = 0.45,
        format: str | None = None,
        size: Size | None = None,
        names: Sequence[str] = (),
    ) -> None:
        _check_settings(score_threshold, nms_iou)
        opened = open_model(Path(model), format, size, names)
        self.path = opened.path
        self.input = opened.contract.input
        self.names = tuple(canonical(name) for name in opened.contract.names)
        self.seen_frames = frozenset(metadata(opened.proto).get(SEEN_FRAMES, "").split())
        self.fingerprint = ModelFingerprint(
            model_sha256=opened.sha256,
            format=opened.format,
            size=self.input.size,
            input=str(self.input),
            given_names=tuple(names),
            precision=precision,
            score_threshold=score_threshold,
            nms_iou=nms_iou,
            path_version=PATH_VERSION,
        )
        self.overflows = 0  # frames with more candidates than the graph returns
        self._needs_nms = opened.contract.needs_nms
        self._wanted = np.ones(len(self.names), bool)
        self.with_context = True
        self._letterbox = Letterbox(self.input)
        self.runtime = Runtime(provider, device_id, precision, threads)
        try:
            graph = wrap(opened).SerializeToString()
            self.wrapping_sha256 = wrapping_sha256(opened.proto)
            capturable = can_be_captured(opened.proto)
            del opened  # one copy of the weights fewer while the runtime makes its own
            started = start(graph, self.runtime, capturable)
        except (ModelError, ValueError) as error:
            raise ModelError(f"{self.path}: {one_line(error)}") from error
        self._session, self.provider = started.session, started.session.provider
        self.cpu_operators, self.fallback = started.cpu_operators, started.fallback
        if self.fallback:
            log.warning("%s", self.fallback)

    @classmethod
    def as_in(cls, fingerprint: ModelFingerprint, model: Path, runtime: Runtime) -> "Detector":
        """With a fingerprint's settings. Whether the model is that one is left to the caller."""
        return cls(
            model,
            provider=runtime.provider,
            device_id=runtime.device_id,
            threads=runtime.threads,
            precision=fingerprint.precision,
            score_threshold=fingerprint.score_threshold,
            nms_iou=fingerprint.nms_iou,
            format=fingerprint.format,
            size=fingerprint.size,
            names=fingerprint.given_names,
        )

    @property
    def kept_classes(self) -> tuple[str, ...]:
        """Those of `names` that it gives boxes for."""
        return tuple(name for name, kept in zip(self.names, self._wanted, strict=True) if kept)

    def variant(
        self,
        *,
        score_threshold: float | None = None,
        nms_iou: float | None = None,
        classes: Iterable[str] | None = None,
        with_context: bool = True,
    ) -> "Detector":
        """A detector with other settings that shares this one's loaded network."""
        given = {"score_threshold": score_threshold, "nms_iou": nms_iou}
        other = copy.copy(self)
        other.fingerprint = self.fingerprint.model_copy(
            update={name: value for name, value in given.items() if value is not None}
        )
        _check_settings(other.fingerprint.score_threshold, other.fingerprint.nms_iou)
        if classes is not None:
            other._wanted = np.isin(self.names, [canonical(name) for name in classes])
        other.with_context = with_context
        return other

    def __call__(self, image: Picture | Pixels) -> Detections:
        """Boxes by falling score. An array is taken as BGR, as OpenCV reads it."""
        picture = image if isinstance(image, Picture) else Picture.from_bgr(image)
        return self.detect(self._letterbox.fill(picture))

    def detect(self, frame: Letterbox) -> Detections:
        return self.select(self.infer(frame), frame)

    def warm_up(self) -> None:
        """Call from the thread that will detect: a CUDA graph is captured for one thread."""
        try:
            self._session.warm_up()
        except FrameError as error:
            raise ModelError(f"{self.path}: {error}") from error

    def infer(self, frame: Letterbox) -> NDArray[np.float32]:
        return self._session.run(frame.pixels)

    def select(self, candidates: NDArray[np.float32], frame: Letterbox) -> Detections:
        threshold, nms_iou = self.fingerprint.score_threshold, self.fingerprint.nms_iou
        self.overflows += bool(candidates[-1, 6] > threshold)
        rows = candidates[candidates[:, 4] > SCORE_FLOOR].astype(np.float64)
        rows = rows[(rows[:, 2] > rows[:, 0]) & (rows[:, 3] > rows[:, 1])]
        xyxy, score, class_id = rows[:, :4], rows[:, 4], rows[:, 5].astype(np.int64)
        if len(rows) and not 0 <= class_id.min() <= class_id.max() < len(self.names):
            raise FrameError(f"the network has more than {len(self.names)} classes; give --names")
        kept = np.flatnonzero((score > threshold) & self._wanted[class_id])
        if self._needs_nms:
            kept = kept[suppress(xyxy[kept], score[kept], class_id[kept], nms_iou)]
        boxes = xyxy[kept]
        context = describe(boxes, xyxy, score, frame.pixels) if self.with_context else None
        original = frame.placement.to_original(boxes)
        return Detections(original, score[kept], class_id[kept], self.names, context)


def suppress(xyxy: Floats, score: Floats, class_id: Ints, max_iou: float) -> Ints:
    """The rows that greedy, class-wise non-maximum suppression keeps, by falling score."""
    rectangles = xyxy.copy()
    rectangles[:, 2:] -= xyxy[:, :2]
    rectangles[:, 0] += class_id * CLASS_SPACING
    kept = cv2.dnn.NMSBoxes(rectangles.tolist(), score.tolist(), 0.0, max_iou)
    return np.asarray(kept, np.int64).ravel()


def _check_settings(score_threshold: float, nms_iou: float) -> None:
    if not SCORE_FLOOR <= score_threshold < 1:
        raise ModelError(f"the score threshold is {score_threshold}; use {SCORE_FLOOR} to 0.99")
    if not 0 < nms_iou <= 1:
        raise ModelError(f"the NMS IoU is {nms_iou}; it must be above 0 and at most 1")
