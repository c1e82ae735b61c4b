"""The promises over time, against their true coverage on fresh simulated drives.

The truth comes from the published boxes and the simulation's own objects, so it shares no code
with `cpod evaluate`. Every promise here is of 0.90.
"""

import tempfile
from pathlib import Path

import numpy as np

from cpod_ros import calibrate
from support.studies.over_time import (
    AVERAGE,
    CASES,
    DETECTOR,
    INPUTS,
    calibration_bags,
    true_coverage,
)


def main(trials: int = 12) -> None:
    coverage: dict[str, list[tuple[float, float]]] = {name: [] for name in CASES}
    for seed in range(trials):
        with tempfile.TemporaryDirectory() as folder:
            bags = calibration_bags(Path(folder), 60, seed)
            plain = calibrate(bags, DETECTOR, options=AVERAGE, inputs=INPUTS)
            for name, options in CASES.items():
                margins = calibrate(bags, DETECTOR, options=options, inputs=INPUTS)
                own, without = (true_coverage(m, options, 100, seed) for m in (margins, plain))
                coverage[name].append((own, without))
    for name, found in coverage.items():
        (own, without), error = np.mean(found, axis=0), np.std(found, axis=0)[0] / trials**0.5
        print(f"{name}: {own:.3f} ± {error:.3f}; margins without the flag hold {without:.3f}")


if __name__ == "__main__":
    main()
