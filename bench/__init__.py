"""Run one from the checkout's root, as `python -m bench.accuracy.tightness`."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "test"))  # for the simulators in test/support
