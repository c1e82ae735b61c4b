"""Fit the adaptive network, by Adam on a robust likelihood of the residuals."""

from typing import Any

import numpy as np

from cpod_ros.conformal.evidence import Pairs
from cpod_ros.conformal.scores.network import (
    SHIFT_UNIT,
    AdaptiveModel,
    Features,
    forward,
    shift_and_scale,
    standardize,
)
from cpod_ros.conformal.scores.scales import lengths_of
from cpod_ros.core.boxes import PROFILE_WIDTH, VOTE_WIDTH, Detections, Floats, Size, residuals

PROFILE_CODES, HIDDEN = 8, 16
STEPS, LEARNING_RATE = 200, 0.02
# Gaussian priors on the profile, hidden and output layers: more samples outweigh them.
DECAY = (650.0, 55.0, 300.0)
FAINT_WEIGHT = 0.7  # of boxes under the score threshold: never published, but alike
MAX_CLASS_WEIGHT = 3.0  # a rare class is heard, but cannot take over
AREA_TILT = 0.9
MIRRORED = [2, 1, 0, 3]  # left and right change places
DIGITS = 5


def fit_adaptive(
    pairs: Pairs, threshold: float, image_size: Size | None, two_sided: bool
) -> AdaptiveModel:
    detections, truth, share = pairs.detections, pairs.truth, 1.0
    if image_size:  # each box counts half as it is, and half in a mirror
        (detections, truth), share = _with_mirror_images(pairs, image_size[0]), 0.5
    uses_context, lengths = detections.context is not None, lengths_of(detections)
    features = Features(len(detections.names), image_size, uses_context)
    x = features(detections, detections.class_id, lengths)
    mean, deviation = x.mean(axis=0), x.std(axis=0) + 1e-3
    target = residuals(detections.xyxy, truth) / lengths
    weight = np.where(detections.score > threshold, 1.0, FAINT_WEIGHT) * share
    class_size = np.bincount(detections.class_id)[detections.class_id]
    weight *= np.minimum(class_size.max() / class_size, MAX_CLASS_WEIGHT)
    data = (standardize(x, mean, deviation), target, weight[:, None])
    profile, hidden, output = _descend(
        len(detections.names), uses_context, *(a.astype(np.float32) for a in data)
    )
    return AdaptiveModel(
        classes=list(detections.names),
        image_size=image_size,
        uses_context=uses_context,
        tilt=0.0 if two_sided else AREA_TILT,  # a two-sided band must stay centred
        mean=_rounded(mean),
        deviation=_rounded(deviation),
        profile=_rounded(profile),
        hidden=_rounded(hidden),
        output=_rounded(output),
    )


def _with_mirror_images(pairs: Pairs, width: int) -> tuple[Detections, Floats]:
    def both(xyxy: Floats) -> Floats:
        return np.vstack([xyxy, xyxy[:, MIRRORED] * [-1, 1, -1, 1] + [width, 0, width, 0]])

    found, context = pairs.detections, pairs.detections.context
    if context is not None:
        votes = [*MIRRORED, *(4 + side for side in MIRRORED), VOTE_WIDTH - 1]
        profiles = VOTE_WIDTH + np.arange(4 * PROFILE_WIDTH).reshape(4, -1)[MIRRORED].ravel()
        context = np.vstack([context, context[:, [*votes, *profiles]]])
    score, class_id = np.tile(found.score, 2), np.tile(found.class_id, 2)
    return Detections(both(found.xyxy), score, class_id, found.names, context), both(pairs.truth)


def gradients(
    layers: list[Floats], x: Floats, target: Floats, weight: Floats, uses_context: bool
) -> list[Floats]:
    """Of the sum of weight × (log σ + log cosh((target − μ) / σ))."""
    profile, hidden, output = layers
    joined, outputs = forward(x, layers, uses_context)
    shift, scale = shift_and_scale(outputs)
    z = (target - shift) / scale
    pull = np.tanh(z)
    d_outputs = np.concatenate([-pull / scale * SHIFT_UNIT, 1 - pull * z], axis=1) * weight
    inputs, activity = np.split(joined, [len(hidden) - 1], axis=1)
    d_hidden = d_outputs @ output[len(hidden) - 1 : -1].T * (1 - activity**2)
    d_profile = np.zeros_like(profile)
    if uses_context:
        codes = slice(len(hidden) - 1 - 4 * profile.shape[1], len(hidden) - 1)
        d_codes = d_hidden @ hidden[codes].T + d_outputs @ output[codes].T
        d_codes = (d_codes * (1 - inputs[:, codes] ** 2)).reshape(-1, profile.shape[1])
        d_profile = _layer_gradient(x[:, -4 * PROFILE_WIDTH :].reshape(-1, PROFILE_WIDTH), d_codes)
    return [d_profile, _layer_gradient(inputs, d_hidden), _layer_gradient(joined, d_outputs)]


def _layer_gradient(inputs: Floats, d_outputs: Floats) -> Floats:
    return np.vstack([inputs.T @ d_outputs, np.ones(len(inputs), inputs.dtype) @ d_outputs])


def _descend(classes: int, uses_context: bool, x: Any, target: Any, weight: Any) -> list[Floats]:
    rng = np.random.default_rng(0)
    width = x.shape[1] + 4 * (PROFILE_CODES - PROFILE_WIDTH) * uses_context
    shapes = [(PROFILE_WIDTH + 1, PROFILE_CODES), (width + 1, HIDDEN)]
    layers: list[Any] = [rng.normal(0, 0.5 / np.sqrt(s[0]), s).astype(np.float32) for s in shapes]
    layers.append(np.zeros((width + HIDDEN + 1, 8), np.float32))
    layers[2][-1] = [*np.median(target, axis=0) / SHIFT_UNIT, *np.log(target.std(axis=0) + 1e-3)]
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    for step in range(1, STEPS + 1):
        rate = LEARNING_RATE * min(1, 2 * (1 - step / STEPS) + 0.02)
        slopes = gradients(layers, x, target, weight, uses_context)
        for layer, slope, decay, (first, second) in zip(
            layers, slopes, DECAY, moments, strict=True
        ):
            start = 0 if layer is layers[0] else classes  # a class's own offset is free
            slope[start:-1] += decay * layer[start:-1]
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            layer -= rate * first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.99**step)) + 1e-6)
    return layers


def _rounded(values: Floats) -> Any:
    return np.vectorize(lambda value: float(f"{value:.{DIGITS}g}"))(values).tolist()
