"""The demo's network, camera and labels."""

from pathlib import Path

CFG = Path(__file__).with_name("street.cfg")
WEIGHTS = Path(__file__).with_name("street.weights")
INPUT_SIZE = (320, 192)
CAMERA = "/camera/image_raw/compressed"
FILM_SEED = 20_000  # past the seeds of the drives that the demo records


FPS = 10
CLASSES = ("person", "car")
MIN_VISIBLE_SHARE = 0.4
MIN_LABEL_PX = 14
