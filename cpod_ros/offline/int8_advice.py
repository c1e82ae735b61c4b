"""Tell someone who runs a float network on a CPU what int8 would gain there."""

import logging
import platform
from contextlib import suppress

import numpy as np

from cpod_ros.detector.detector import Detector
from cpod_ros.detector.graph import metadata
from cpod_ros.detector.model import open_model
from cpod_ros.detector.optimize import as_int8
from cpod_ros.errors import CpodError
from cpod_ros.files import MEGABYTE, cache_folder, write_atomically
from cpod_ros.files.scratch import scratch_folder
from cpod_ros.offline.optimization import network_ms
from cpod_ros.picture import Picture
from cpod_ros.text import printable

log = logging.getLogger(__name__)

# A smaller network takes no time worth saving, and a larger one takes minutes to try.
MIN_BYTES, MAX_BYTES = 4 * MEGABYTE, 300 * MEGABYTE
MIN_GAIN = 1.15


def int8_advice(detector: Detector) -> str:
    """Nothing where it would not help. The gain differs by processor, so it is measured."""
    if detector.provider != "cpu" or not MIN_BYTES < detector.path.stat().st_size < MAX_BYTES:
        return ""
    try:
        gain = _remembered_gain(detector)
    except CpodError:  # `cpod model optimize` would say why
        return ""
    if gain < MIN_GAIN:
        return ""
    return (
        f"in int8 this network runs {gain:.1f} times as fast on this CPU: cpod model optimize "
        f"{printable(detector.path)} --precision int8 --bag BAG -o int8.onnx, then calibrate that"
    )


def _remembered_gain(detector: Detector) -> float:
    note = cache_folder() / "int8" / f"{detector.fingerprint.model_sha256[:16]}-{platform.node()}"
    with suppress(OSError, ValueError):
        return float(note.read_text())
    gain = _measured_gain(detector)
    with suppress(CpodError, OSError):
        write_atomically(note, f"{gain}\n")
    return gain


def _measured_gain(detector: Detector) -> float:
    settings = detector.fingerprint
    model = open_model(detector.path, settings.format, settings.size, settings.given_names)
    if "precision" in metadata(model.proto):
        return 1.0
    log.info("Timing the network in int8, once on this machine")
    # Any picture will do, as only the time is of interest.
    noise = np.random.default_rng(0).integers(256, size=(*settings.size[::-1], 3), dtype=np.uint8)
    with scratch_folder() as folder:
        trial = folder / "int8.onnx"
        trial.write_bytes(as_int8(model, [("", Picture.from_bgr(noise))]).SerializeToString())
        before, after = network_ms([detector, Detector.as_in(settings, trial, detector.runtime)])
    return before / after
