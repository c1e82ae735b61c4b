"""Safety boxes with a stated probability of containing the detected object."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cpod_ros.boxes import Detections
    from cpod_ros.conformal.margins import Margins, SafetyBoxes
    from cpod_ros.conformal.options import Options
    from cpod_ros.detector.detector import Detector
    from cpod_ros.errors import CpodError
    from cpod_ros.offline.calibrate import calibrate

__all__ = ["CpodError", "Detections", "Detector", "Margins", "Options", "SafetyBoxes", "calibrate"]

# Imported on first use: a node should not load the offline side, nor margin_node the runtime.
_MODULES = {
    "CpodError": "errors",
    "Detections": "boxes",
    "Detector": "detector.detector",
    "Margins": "conformal.margins",
    "Options": "conformal.options",
    "SafetyBoxes": "conformal.margins",
    "calibrate": "offline.calibrate",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
