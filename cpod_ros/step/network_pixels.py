"""Boxes that another detector gives in the pixels of its network's input, not of the image."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import cast

from cpod_ros.core.boxes import Detections, Size
from cpod_ros.detector.letterbox import Fit, InputSpec, Placement
from cpod_ros.support.errors import BadArgument, FrameError

WRITTEN = re.compile(r"([1-9]\d{0,4})[x×]([1-9]\d{0,4})(?:,(centre|center|corner|stretch|crop))?")


@lru_cache
def network_input(text: str) -> InputSpec:
    """From 640x640, or with how the image was fitted into it: 640x640,corner."""
    if not (found := WRITTEN.fullmatch("".join(text.lower().split()))):
        raise BadArgument(
            f"--boxes-in '{text}'",
            "write the network's size, such as 640x640, then ',corner', ',stretch' or ',crop' "
            "unless the whole image lies in its centre",
        )
    fit = (found[3] or "centre").replace("center", "centre")
    return InputSpec((int(found[1]), int(found[2])), cast(Fit, fit))


def in_image_pixels(boxes: Detections, boxes_in: str, image: Size | None) -> Detections:
    """An empty `boxes_in` says that they are in the image's already."""
    if not boxes_in:
        return boxes
    if not image:
        raise FrameError(
            f"the boxes are in a {boxes_in} network's pixels, and no image or camera_info "
            "gives the camera's size"
        )
    return replace(boxes, xyxy=Placement.of(image, network_input(boxes_in)).to_original(boxes.xyxy))
