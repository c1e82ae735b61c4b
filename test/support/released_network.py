"""The demo's network as it was released. The release's margins are for exactly this model.

It also serves most other tests, so that training the demo's network anew changes none of them.
"""

from pathlib import Path

from cpod_ros.demo.constants import CLASSES
from cpod_ros.detector.convert import darknet

CFG = Path(__file__).parents[1] / "release" / "8fe0d3f" / "street.cfg"
WEIGHTS = CFG.with_suffix(".weights")
INPUT_SIZE = (320, 192)


def write_model(path, size=INPUT_SIZE):
    path.write_bytes(darknet.convert(CFG, WEIGHTS, CLASSES, size).SerializeToString())
    return path
