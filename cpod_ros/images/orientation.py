"""EXIF orientation: viewers turn a photo by this tag, while cpod keeps the pixels as stored."""

import warnings
from pathlib import Path

import numpy as np
import PIL.Image

from cpod_ros.core.boxes import Floats, Size

UPRIGHT = 1
EXIF_TAG = 274
ORIENTATIONS = range(1, 9)
SIDEWAYS = (5, 6, 7, 8)  # width and height change places
# Once the axes are back in place, these have x, or y, running backwards.
X_REVERSED, Y_REVERSED = (2, 3, 7, 8), (3, 4, 6, 7)


def read_orientation(path: Path) -> int:
    # Viewers ignore a damaged tag too.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            with PIL.Image.open(path) as image:
                # OpenCV always turns a TIFF, so its pixels arrive as viewers show them.
                tag = None if image.format == "TIFF" else image.getexif().get(EXIF_TAG)
        except (OSError, SyntaxError, ValueError):
            return UPRIGHT
    return int(tag) if tag and tag in ORIENTATIONS else UPRIGHT


def to_stored(xyxy: Floats, orientation: int, stored: Size) -> Floats:
    """From boxes on the photo as viewers show it to boxes on its stored pixels."""
    x1, y1, x2, y2 = xyxy.T
    if orientation in SIDEWAYS:
        x1, y1, x2, y2 = y1, x1, y2, x2
    if orientation in X_REVERSED:
        x1, x2 = stored[0] - x2, stored[0] - x1
    if orientation in Y_REVERSED:
        y1, y2 = stored[1] - y2, stored[1] - y1
    return np.column_stack([x1, y1, x2, y2])
