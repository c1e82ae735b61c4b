"""How much the demo's network finds on drives that it was not trained on."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from cpod_ros import Detector
from cpod_ros.demo.recording import write_model
from support.studies.demo_network import FIRST_SEED, NEAR_M, tally

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drives", type=int, default=600)
    drives = parser.parse_args().drives
    with tempfile.TemporaryDirectory() as folder:
        network = Detector(write_model(Path(folder, "street.onnx")))
        result = tally(network, range(FIRST_SEED, FIRST_SEED + drives))
    print(f"Recall {result.recall:.3f} of {len(result.found)} objects")
    print(f"Within {NEAR_M:g} m, {np.mean(result.near):.3f} of {len(result.near)}")
    print(f"Precision {result.precision:.3f} of {len(result.is_real)} boxes")
