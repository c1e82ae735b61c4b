"""The demo's network, its camera's topic and the street that it films."""

from pathlib import Path

CFG = Path(__file__).with_name("street.cfg")
WEIGHTS = Path(__file__).with_name("street.weights")
INPUT_SIZE = (320, 192)
CAMERA = "/camera/image_raw/compressed"
FILM_SEED = 20_000  # past the seeds of the drives that the demo records
