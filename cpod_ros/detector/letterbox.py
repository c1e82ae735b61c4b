"""Fit a frame into the network's input, and map boxes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from cpod_ros.core.boxes import Floats, Pixels, Size
from cpod_ros.core.picture import Picture, reduction_for
from cpod_ros.support.errors import ModelError

MAX_INPUT_SIDE = 4096
Fit = Literal["centre", "corner", "stretch", "crop"]  # "crop": only of another detector


@dataclass(frozen=True)
class InputSpec:
    """What a network expects: (pixel / divisor - mean) / deviation, in this layout."""

    size: Size
    fit: Fit = "centre"
    grey: int = 128
    rgb: bool = True
    divisor: float = 255.0
    mean: tuple[float, ...] = ()
    deviation: tuple[float, ...] = ()

    def __str__(self) -> str:
        fit = "stretched" if self.fit == "stretch" else f"{self.fit} on grey {self.grey}"
        text = f"{self.size[0]}x{self.size[1]}, {fit}, {'RGB' if self.rgb else 'BGR'}"
        text += f" / {self.divisor:g}"
        return f"{text}, mean {self.mean}, deviation {self.deviation}" if self.mean else text


@dataclass(frozen=True)
class Placement:
    """Where the frame lies in the input: input = original * scale + offset."""

    scale: Floats
    offset: Floats

    @classmethod
    def of(cls, frame: Size, spec: InputSpec) -> "Placement":
        room = fitted = np.array(spec.size)
        if spec.fit == "crop":  # the frame's middle fills the input
            scale = (room / frame).max()
            return cls(np.full(4, scale), np.tile((room - scale * np.array(frame)) / 2, 2))
        if spec.fit != "stretch":
            fitted = np.maximum(np.round(np.array(frame) * (room / frame).min()), 1).astype(int)
        left, top = (room - fitted) // 2 if spec.fit == "centre" else (0, 0)
        # Each axis keeps the scale it really got, so rounding the size moves no box.
        return cls(np.tile(fitted / frame, 2), np.array([left, top] * 2, float))

    def to_input(self, xyxy: Floats) -> Floats:
        return xyxy * self.scale + self.offset

    def to_original(self, xyxy: Floats) -> Floats:
        return (xyxy - self.offset) / self.scale


class Letterbox:
    """A reusable input buffer, and the placement of the frame that is in it."""

    placement: Placement
    window: Pixels  # the part of `pixels` that is not padding

    def __init__(self, spec: InputSpec) -> None:
        self.pixels: Pixels = np.full((spec.size[1], spec.size[0], 3), spec.grey, np.uint8)
        self.frame_size: Size = (0, 0)
        self.spec = spec

    def fill(self, picture: Picture) -> "Letterbox":
        if picture.size != self.frame_size:
            self._lay_out(picture.size)
        source, window = picture.pixels, self.window
        # What a reduced JPEG decode does, so that raw and compressed frames share margins.
        # By halves, as only that is vectorized.
        for half in self._halves[picture.reduction.bit_length() - 1 :]:
            cv2.resize(source, half.shape[1::-1], half, interpolation=cv2.INTER_AREA)
            source = half
        cv2.resize(source, window.shape[1::-1], window, interpolation=cv2.INTER_LINEAR)
        if picture.is_rgb != self.spec.rgb:
            cv2.cvtColor(window, cv2.COLOR_BGR2RGB, window)
        return self

    def _lay_out(self, size: Size) -> None:
        self.placement = Placement.of(size, self.spec)
        corners = self.placement.to_input(np.array([0.0, 0.0, *size]))
        left, top, right, bottom = np.rint(corners).astype(int).tolist()
        self.pixels[:] = self.spec.grey
        self.window = self.pixels[top:bottom, left:right]
        steps = range(1, reduction_for(size, self.spec.size).bit_length())
        self._halves = [np.empty((size[1] >> n, size[0] >> n, 3), np.uint8) for n in steps]
        self.frame_size = size


def check_input_size(size: Size, source: Path) -> None:
    if not all(32 <= side <= MAX_INPUT_SIDE for side in size):
        raise ModelError(
            f"{source}: the input size {size[0]}x{size[1]} must be 32 to {MAX_INPUT_SIDE} a side"
        )
