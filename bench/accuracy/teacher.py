"""DETR teaches YOLOv3-tiny on BDD100K's calibration images; the test set shows what that is worth.

`detr.py --export` writes the model.
"""

import argparse
import logging
from pathlib import Path

from bench.helpers import common
from cpod_ros import Detector, Inputs, Options, calibrate, evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="DETR as ONNX")
    logging.disable(logging.WARNING)
    pupil, detr = Detector(common.model()), Detector(parser.parse_args().model)
    strict = detr.variant(score_threshold=0.9)
    for title, teacher, alpha in [
        ("real labels", None, 0.1), ("DETR above 0.5", detr, 0.1), ("DETR above 0.9", strict, 0.1),
        ("DETR above 0.5, alpha 0.03", detr, 0.03),
    ]:  # fmt: skip
        inputs = Inputs(teacher=teacher)
        options = Options(alpha, confidence=None)  # wider margins would hide the teacher's effect
        margins = calibrate(common.bdd("calibration"), pupil, "person,car", options, inputs)
        taught, real = (
            evaluate(common.bdd("test"), pupil, margins, each).figures.classes
            for each in (inputs, Inputs())
        )
        for name in margins.classes:
            print(
                f"{title}, {name}: covers {taught[name].promised.value:.3f} of those labels and "
                f"{real[name].promised.value:.3f} of the real ones; added area "
                f"{real[name].added_area:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
