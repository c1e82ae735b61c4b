"""The objects that the safety boxes did not contain, worst first. Many are wrong labels."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cpod_ros.core.boxes import SIDES, Floats, residuals, side_lengths
from cpod_ros.dataset.dataset import Dataset
from cpod_ros.evaluation.metrics import ClassMetrics
from cpod_ros.labels.annotation import IMAGE_NAME
from cpod_ros.support.files import write_atomically
from cpod_ros.support.text import printable

CORNERS = ("x1", "y1", "x2", "y2")


@dataclass(frozen=True)
class Escape:
    name: str
    frame: int
    truth_row: int
    truth: Floats
    detected: Floats
    safety: Floats
    score: float
    side: str
    pixels: float
    share: float  # of the object's width or height


def escapes_of(metrics: ClassMetrics) -> list[Escape]:
    pairs = metrics.pairs
    outside = residuals(metrics.safety, pairs.truth)
    shares = outside / side_lengths(pairs.truth)
    sides, worst = shares.argmax(axis=1), shares.max(axis=1)
    return [
        Escape(
            metrics.name, int(pairs.frame[row]), int(pairs.truth_row[row]), pairs.truth[row],
            pairs.detections.xyxy[row], metrics.safety[row], float(pairs.detections.score[row]),
            SIDES[sides[row]], float(outside[row, sides[row]]), float(worst[row]),
        )
        for row in np.argsort(-worst, kind="stable")[: np.count_nonzero(worst > 0)]
    ]  # fmt: skip


def image_name(data: Dataset, frame: int) -> str:
    return data.frames[frame].labels.attributes.get(IMAGE_NAME, "")


def write_escapes(data: Dataset, classes: list[ClassMetrics], path: Path) -> None:
    out = io.StringIO()
    escapes = [escape for metrics in classes for escape in escapes_of(metrics)]
    table = csv.writer(out)
    boxes = [f"{kind}_{corner}" for kind in ("label", "detected", "safety") for corner in CORNERS]
    heading = ["rank", "class", "recording", "stamp", "image", "label_id", "side"]
    table.writerow([*heading, "escape_px", "escape_share", "score", *boxes])
    for rank, escape in enumerate(sorted(escapes, key=lambda escape: -escape.share), 1):
        seconds, nanoseconds = divmod(data.frames[escape.frame].stamp, 10**9)
        texts = [
            escape.name,
            data.recording_of(escape.frame).name,
            f"{seconds}.{nanoseconds:09d}",
            image_name(data, escape.frame),
            data.track_of(escape.truth_row),
            escape.side,
        ]
        numbers = [escape.pixels, escape.share, escape.score]
        numbers += [*escape.truth, *escape.detected, *escape.safety]
        table.writerow([rank, *map(_as_text, texts), *(f"{number:.3f}" for number in numbers)])
    write_atomically(path, out.getvalue())


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
