"""Safety boxes with a stated probability of containing the detected object."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cpod_ros.boxes import Detections as Detections
    from cpod_ros.camera import Lens as Lens
    from cpod_ros.camera import Mount as Mount
    from cpod_ros.conformal.margins import Margins as Margins
    from cpod_ros.conformal.margins import SafetyBoxes as SafetyBoxes
    from cpod_ros.conformal.options import Options as Options
    from cpod_ros.detector.detector import Detector as Detector
    from cpod_ros.errors import CpodError as CpodError
    from cpod_ros.fingerprint import RecordedFingerprint as RecordedFingerprint
    from cpod_ros.offline.auditing import audit as audit
    from cpod_ros.offline.calibrate import Camera as Camera
    from cpod_ros.offline.calibrate import calibrate as calibrate
    from cpod_ros.offline.collect import Inputs as Inputs
    from cpod_ros.offline.comparing import compare as compare
    from cpod_ros.offline.evaluate import Evaluation as Evaluation
    from cpod_ros.offline.evaluate import evaluate as evaluate
    from cpod_ros.offline.holding_out import hold_out as hold_out
    from cpod_ros.offline.importing import ImportOptions as ImportOptions
    from cpod_ros.offline.importing import import_dataset as import_dataset
    from cpod_ros.offline.pairing import Topics as Topics
    from cpod_ros.offline.replay import replay as replay
    from cpod_ros.offline.sampling import sample as sample

# Imported on first use: a node should not load the offline side, nor margin_node the runtime.
_EXPORTS = {
    "boxes": ["Detections"],
    "camera": ["Lens", "Mount"],
    "conformal.margins": ["Margins", "SafetyBoxes"],
    "conformal.options": ["Options"],
    "detector.detector": ["Detector"],
    "errors": ["CpodError"],
    "fingerprint": ["RecordedFingerprint"],
    "offline.auditing": ["audit"],
    "offline.calibrate": ["Camera", "calibrate"],
    "offline.collect": ["Inputs"],
    "offline.comparing": ["compare"],
    "offline.evaluate": ["Evaluation", "evaluate"],
    "offline.holding_out": ["hold_out"],
    "offline.importing": ["ImportOptions", "import_dataset"],
    "offline.pairing": ["Topics"],
    "offline.replay": ["replay"],
    "offline.sampling": ["sample"],
}
__all__ = [name for names in _EXPORTS.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
