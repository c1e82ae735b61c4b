"""Which Darknet a cfg is written for: the original of YOLOv3, or AlexeyAB's of YOLOv4 and later."""

from collections.abc import Sequence
from dataclasses import dataclass

from cpod_ros.detector.convert.darknet_cfg import CfgSection

# Options that change the result and are not converted, each with the value that turns it off.
NOT_CONVERTED = {
    "groups": 1, "dilation": 1, "binary": 0, "xnor": 0, "antialiasing": 0, "maxpool_depth": 0,
    "flipped": 0, "scale": 1, "channels": 3, "coordconv": 0, "dontload": 0, "dontloadscales": 0,
}  # fmt: skip


@dataclass(frozen=True)
class Dialect:
    is_yolov3: bool
    fit: str  # how that Darknet brings a frame to the network's size
    batch_norm_epsilon: float


def dialect_of(sections: Sequence[CfgSection]) -> Dialect:
    """Raises ModelError for an option that would be misread."""
    net, *layers = sections
    for section in sections:
        _check_options(section)
    heads = [layer for layer in layers if layer.kind == "yolo"]
    for head in heads:
        if bool(head.integer("new_coords", 0)) != bool(heads[0].integer("new_coords", 0)):
            raise head.error("new_coords must be the same in every [yolo] section")
    if not any(map(_is_newer_than_yolov3, layers)):
        return Dialect(True, "centre", 1e-6)
    return Dialect(False, "centre" if net.integer("letter_box", 0) else "stretch", 1e-5)


def _check_options(section: CfgSection) -> None:
    harmless: dict[str, float] = dict(NOT_CONVERTED)
    if section.kind == "route":
        del harmless["groups"]
    harmless["stride_x"] = harmless["stride_y"] = section.number("stride", 1)
    for key, value in harmless.items():
        if section.number(key, value) != value:
            raise section.error(f"{key}={section.options[key]} cannot be converted")
    if section.options.get("weights_type", "none") != "none":
        raise section.error(f"weights_type={section.options['weights_type']} cannot be converted")


def _is_newer_than_yolov3(layer: CfgSection) -> bool:
    return (
        layer.options.get("activation") in ("mish", "swish")
        or layer.number("groups", 1) != 1
        or layer.number("scale_x_y", 1) != 1
        or layer.number("new_coords", 0) != 0
    )
