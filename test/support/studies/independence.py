"""Bags that look like more evidence than they are, through the whole of `calibrate`."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cpod_ros import CpodError, Options, calibrate
from cpod_ros.bags.writer import write_bag
from cpod_ros.conformal.evidence import Evidence
from cpod_ros.core.fingerprint import RecordedFingerprint
from cpod_ros.dataset.inputs import Inputs
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.labels.annotation import Annotation
from cpod_ros.margins.margins import Margins
from cpod_ros.messages.cdr import BoxMessage, Header
from support.simulation import stills, write_evidence
from support.studies.guarantees import Findings, true_coverage

TRIALS, TEST_FRAMES, MISSED = 60, 5000, 0.13
Bags = Callable[[np.random.Generator, Path], list[Path]]


def spread_of_drives(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.lognormal(-4.2, 0.4, count)


def stamped(evidence: Evidence, seconds: np.ndarray) -> Evidence:
    stamp = (seconds * 1e9).round().astype(np.int64)
    return replace(evidence, frames=replace(evidence.frames, stamp=stamp))


def split_drive(rng: np.random.Generator, folder: Path) -> list[Path]:
    (spread,) = spread_of_drives(rng, 1)
    parts = (stamped(stills(rng, 3, spread=spread), 3 * n + np.arange(3)) for n in range(60))
    return [write_evidence(folder / f"part_{n}", part) for n, part in enumerate(parts)]


def labelled_every_2_s(rng: np.random.Generator, folder: Path) -> list[Path]:
    evidence = stills(rng, 150, spread=spread_of_drives(rng, 1)[0])
    return [write_evidence(folder / "drive", stamped(evidence, 2 * np.arange(150)))]


def silent_detector(rng: np.random.Generator, folder: Path) -> list[Path]:
    """It misses more than α of the frames, and publishes nothing for those."""
    evidence = stills(rng, 150, missed=MISSED)
    with write_bag(folder / "stills") as bag:
        for index in range(150):
            header = Header((index + 1) * 10**9, "camera")
            bag.labels(header, Annotation(evidence.truths[[index]], [""]))
            if len(found := evidence.detections[evidence.detection_frame == index]):
                bag.boxes("/detections", BoxMessage(header, found, [""]))
    return [folder / "stills"]


def run(bags: Bags, trials: int) -> Findings:
    """The truth is that of frames from new drives."""
    rng, findings, is_silent = np.random.default_rng(0), Findings(trials), bags is silent_detector
    spread = 0.02 if is_silent else spread_of_drives(rng, TEST_FRAMES)
    test = stills(rng, TEST_FRAMES, spread=spread, missed=MISSED * is_silent)
    options = Options(
        level="image" if is_silent else "box", score="multiplicative", confidence=None
    )
    inputs = Inputs(Topics(detections="/detections"), frames="stills" if is_silent else "auto")
    detector = RecordedFingerprint(name="simulated", score_threshold=0.5)
    for _ in range(trials):
        with tempfile.TemporaryDirectory() as folder:
            try:
                margins: Margins = calibrate(bags(rng, Path(folder)), detector, (), options, inputs)
            except CpodError:
                continue
        findings.coverage.append(true_coverage(margins, test))
        findings.says_exact.append(margins.contents.exact)
    return findings
