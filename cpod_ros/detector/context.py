"""Cheap evidence of where a box's true sides lie. Adaptive margins learn from it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cpod_ros.core.boxes import CONTEXT_WIDTH, OUTWARD, Floats, Pixels, iou, side_lengths

VOTE_IOU = 0.45
ACROSS, ALONG = 13, 10
LOG_GREY = np.log(np.arange(256, dtype=np.float32) + 10)  # the same contrast by day and night


def _sample_grid() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """x and y, in box units, of a strip over each side, running from outside to inside."""
    across, along = np.meshgrid(
        np.linspace(-0.275, 0.325, ACROSS), np.linspace(0.05, 0.95, ALONG), indexing="ij"
    )
    x, y = [across, along, 1 - across, along], [along, across, along, 1 - across]
    return np.ravel(x).astype(np.float32), np.ravel(y).astype(np.float32)


def _pooling() -> NDArray[np.float32]:
    """Averages a strip along the side and over pairs of steps across it."""
    pool = np.zeros((ACROSS, ALONG, ACROSS // 2), np.float32)
    for band in range(ACROSS // 2):
        pool[2 * band : 2 * band + 2, :-1, band] = 1 / (2 * (ALONG - 1))
    return pool.reshape(ACROSS * ALONG, -1)


GRID_X, GRID_Y = _sample_grid()
POOL = _pooling()


def describe(
    boxes: Floats, candidates: Floats, scores: Floats, pixels: Pixels
) -> NDArray[np.float16]:
    """A row of context for each box. All boxes are in the network's input pixels."""
    if not len(boxes):
        return np.empty((0, CONTEXT_WIDTH), np.float16)
    rows = np.concatenate([_vote(boxes, candidates, scores), _profiles(boxes, pixels)], axis=1)
    return rows.astype(np.float16)


def _vote(boxes: Floats, candidates: Floats, scores: Floats) -> Floats:
    """Mean and spread of the overlapping candidates' sides, by score, and their total score."""
    weights = (iou(boxes[:, None], candidates) > VOTE_IOU) * scores
    total = weights.sum(axis=1, keepdims=True) + 1e-12
    mean = weights @ candidates / total
    spread = np.sqrt(np.maximum(weights @ candidates**2 / total - mean**2, 0))
    lengths = side_lengths(boxes)
    columns = [(mean - boxes) * OUTWARD / lengths, spread / lengths, np.log(total + 0.01)]
    return np.concatenate(columns, axis=1)


def _profiles(boxes: Floats, pixels: Pixels) -> NDArray[np.float32]:
    """Brightness, and its change across and along the side, at six depths of each side."""
    x1, y1, x2, y2 = boxes.astype(np.float32).T[:, :, None]
    x, y = GRID_X * (x2 - x1) + (x1 - 0.5), GRID_Y * (y2 - y1) + (y1 - 0.5)
    # Green stands for brightness, and is the middle channel of RGB and BGR alike.
    green = cv2.extractChannel(pixels, 1)
    samples = cv2.remap(green, x, y, cv2.INTER_LINEAR, borderValue=(128,))
    level = np.asarray(cv2.LUT(samples, LOG_GREY), np.float32)
    level -= level.mean(axis=1, keepdims=True)
    level /= np.sqrt(np.einsum("ij,ij->i", level, level)[:, None] / len(GRID_X)) + 0.08
    flat = level.ravel()
    channels = np.zeros((3, len(flat)), np.float32)
    channels[0] = flat
    # Differences that run over a strip's end fall on samples that POOL leaves out.
    np.subtract(flat[ALONG:], flat[:-ALONG], out=channels[1, :-ALONG])
    np.subtract(flat[1:], flat[:-1], out=channels[2, :-1])
    np.sqrt(np.abs(channels[1:], out=channels[1:]), out=channels[1:])
    pooled = channels.reshape(3, len(boxes), 4, -1) @ POOL
    return pooled.transpose(1, 2, 0, 3).reshape(len(boxes), -1)
