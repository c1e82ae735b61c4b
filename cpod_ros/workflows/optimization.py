"""`cpod model optimize`: the frames that quantize a network, and what that costs."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import frames_of
from cpod_ros.bags.topic_choice import choose_image_topic
from cpod_ros.calibration.box_margins import calibrate_evidence
from cpod_ros.conformal.options import Options
from cpod_ros.core.boxes import Size
from cpod_ros.core.picture import Picture
from cpod_ros.dataset.collect import collect
from cpod_ros.dataset.dataset import build_dataset
from cpod_ros.dataset.inputs import Inputs
from cpod_ros.dataset.recipe import Recipe
from cpod_ros.dataset.shares import shares
from cpod_ros.dataset.spelling import count_classes, spelling_of
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.evaluation.metrics import tightness
from cpod_ros.images.encodings import decode, digest_of
from cpod_ros.support.errors import CalibrationError, FrameError, RecordingError
from cpod_ros.support.ledger import Ledger

TIMED_RUNS = 9


def spread_frames(
    bags: Sequence[Path], topic: str | None, count: int, input_size: Size
) -> Iterator[tuple[str, Picture]]:
    """Evenly over the bags, each with its digest.

    They are chosen and tried at once, since warnings are off while the quantizer reads them.
    """
    lengths, usable = [], []
    for path in bags:
        with open_bag(path) as bag:
            lengths.append(bag.topics[choose_image_topic(bag, topic)].count)
    for path, length, share in zip(
        bags, lengths, shares(lengths, count, np.random.default_rng(0)), strict=True
    ):
        chosen, ledger = set(np.linspace(0, length - 1, share).round().tolist()), Ledger(path)
        if numbers := {n for n, _, _ in _frames(path, topic, chosen, input_size, ledger)}:
            usable.append((path, numbers))
        ledger.report()
    if not usable:
        raise RecordingError(f"{', '.join(map(str, bags))}: no frame can be decoded")
    return (
        (digest, picture)
        for path, numbers in usable
        for _, digest, picture in _frames(path, topic, numbers, input_size, Ledger(path))
    )


def _frames(
    path: Path, topic: str | None, chosen: set[int], input_size: Size, ledger: Ledger
) -> Iterator[tuple[int, str, Picture]]:
    with open_bag(path) as bag:
        topic = choose_image_topic(bag, topic)
        for number, arrival in enumerate(frames_of(bag, topic, "Quantizing")):
            if number in chosen:
                try:
                    image = arrival.read()[1]
                    yield number, digest_of(image), decode(image, input_size)
                except FrameError as error:
                    ledger.leave_out("frames to quantize with", f"frame {number}: {error}")


def network_ms(detectors: Sequence[Detector]) -> list[float]:
    """Medians of interleaved runs."""
    times = np.empty((TIMED_RUNS, len(detectors)))
    for run, index in np.ndindex(times.shape):
        frame, start = Letterbox(detectors[index].input), time.perf_counter()
        detectors[index].infer(frame)
        times[run, index] = time.perf_counter() - start
    return [float(median) * 1e3 for median in np.median(times, axis=0)]


def cost(
    before: Detector, after: Detector, bags: Sequence[Path], inputs: Inputs
) -> list[list[Any]]:
    """Recall, precision and added area of both, on the labelled frames that quantized neither."""
    before = before.variant()
    before.seen_frames, rows = after.seen_frames, []
    options = Options(score="multiplicative", unit="object")
    threshold = after.fingerprint.score_threshold
    for title, detector in (("after", after), ("before", before)):
        collection = collect(bags, detector, inputs)
        labels = [frame.labels.boxes for frame in collection.frames]
        spelling = spelling_of(collection.frames, inputs.class_map)
        usable = [name for name in count_classes(labels, spelling.labels) if name in after.names]
        for name in [name for name in ("person", "car") if name in usable] or usable:
            recipe = Recipe([name], spelling, options, 0.5, threshold)
            evidence = build_dataset(collection, recipe).evidence
            data = evidence.of_class(name).above(threshold)
            pairs, area = data.pairs(), None
            with suppress(CalibrationError):  # too few samples for an area
                margins = calibrate_evidence(evidence, detector.fingerprint, options)
                safety = margins.apply(pairs.detections).xyxy
                area = tightness(pairs.detections.xyxy, safety, pairs.truth).added_area
            counts = (len(data.truth_rows), len(data.detection_rows))
            rows.append([name, title, *(len(pairs) / max(count, 1) for count in counts), area])
    return sorted(rows, key=lambda row: (row[0], row[1] == "after"))
