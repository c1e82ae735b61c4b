"""What can happen to a camera's picture. Each function takes a frame and gives the damaged one."""

from collections.abc import Callable

import cv2
import numpy as np

from cpod_ros.core.boxes import Pixels

Damage = Callable[[Pixels, np.random.Generator], Pixels]
# Left, top, right and bottom, in shares of the image.
PARTS = {
    "whole": (0, 0, 1, 1),
    "left half": (0, 0, 0.5, 1),
    "right third": (2 / 3, 0, 1, 1),
    "middle": (0.25, 0.25, 0.75, 0.75),
    "lower half": (0, 0.5, 1, 1),
    "upper half": (0, 0, 1, 0.5),
    "horizon": (0, 0.38, 1, 0.64),
    "the way ahead": (0.3, 0.35, 0.7, 1),
}


def noisy(pixels: np.ndarray, rng: np.random.Generator, deviation: float = 1.5) -> Pixels:
    noise = rng.standard_normal((*pixels.shape[:2], 1), np.float32) * deviation
    return (pixels + noise).clip(0, 255).astype(np.uint8)


def _glow(image: Pixels) -> np.ndarray:
    """From 1 in the middle to 0 in the corners."""
    y, x = np.ogrid[-1 : 1 : image.shape[0] * 1j, -1 : 1 : image.shape[1] * 1j]
    return (1 - (x**2 + y**2) / 2)[..., None].astype(np.float32)


def _hand(image: Pixels, _: np.random.Generator) -> np.ndarray:
    return _glow(image) * np.float32([15, 30, 120])


def _paper(image: Pixels, _: np.random.Generator) -> np.ndarray:
    return (170 + 30 * _glow(image)).repeat(3, axis=2)


def _mud(image: Pixels, _: np.random.Generator) -> np.ndarray:
    thickness = np.random.default_rng(0).uniform(0.5, 1.3, (4, 6)).astype(np.float32)
    blotches = cv2.resize(thickness, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return blotches[..., None] * np.float32([30, 50, 70])


def _glare(image: Pixels, _: np.random.Generator) -> np.ndarray:
    return np.minimum(image + (200 + 100 * _glow(image)), 255)


COVERS = {"hand": _hand, "paper": _paper, "mud": _mud, "glare": _glare}


def covered(cover: str, part: str) -> Damage:
    """What touches the lens is out of focus, and so is its edge."""

    def damage(image: Pixels, rng: np.random.Generator) -> Pixels:
        mask = np.zeros((72, 120), np.float32)
        left, top, right, bottom = np.multiply(PARTS[part], (120, 72) * 2).round().astype(int)
        mask[top:bottom, left:right] = 1
        mask = cv2.resize(cv2.GaussianBlur(mask, (0, 0), 1), image.shape[1::-1])[..., None]
        return noisy(mask * COVERS[cover](image, rng) + (1 - mask) * image, rng)

    return damage


def dark_noise(image: Pixels, rng: np.random.Generator) -> Pixels:
    return noisy(np.full(image.shape, 20, np.float32), rng, 8)


def dusk(image: Pixels, _: np.random.Generator) -> Pixels:
    return (image * np.float32(0.3)).astype(np.uint8)


def with_clock(image: Pixels, frame: int) -> Pixels:
    """As a recorder burns it in, whatever the sensor gives."""
    scale = image.shape[1] / 640
    text, corner = f"2031-05-17 03:41:{frame / 10:04.1f}", (round(8 * scale), round(22 * scale))
    return cv2.putText(image.copy(), text, corner, 0, 0.6 * scale, (255,) * 3, round(2 * scale))
