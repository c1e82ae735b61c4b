"""Train the demo's network on simulated drives: `python -m cpod_ros.demo.train`.

Needs PyTorch, which nothing else does. Writes Darknet weights for street.cfg.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from cpod_ros.boxes import iou
from cpod_ros.demo import CFG, INPUT_SIZE, WEIGHTS, street
from cpod_ros.detector.convert.darknet_cfg import read_cfg
from cpod_ros.detector.letterbox import InputSpec, Letterbox
from cpod_ros.files import write_atomically
from cpod_ros.picture import Picture

SEEDS = range(1_000_000, 1_004_000)  # far from the seeds that the demo calibrates and tests on
STEPS, BATCH = 4000, 8
STRIDE = 8


def build() -> tuple[Any, Any]:
    """The chain of layers in street.cfg, and its anchors."""
    layers, channels = [], 3
    *body, head = read_cfg(CFG)[1:]
    for section in body:
        if section.kind == "upsample":
            layers.append(nn.Upsample(scale_factor=section.integer("stride")))
            continue
        filters, size = section.integer("filters"), section.integer("size")
        normalized = section.integer("batch_normalize", 0)
        stride = section.integer("stride")
        layers.append(nn.Conv2d(channels, filters, size, stride, size // 2, bias=not normalized))
        if normalized:
            layers += [nn.BatchNorm2d(filters, eps=1e-6), nn.LeakyReLU(0.1, inplace=True)]
        channels = filters
    return nn.Sequential(*layers), np.reshape(head.numbers("anchors"), (-1, 2))


def example(seed: int, anchors: Any) -> tuple[Any, Any]:
    """An input, and for each anchor and cell: a box, objectness (-1: ignored) and a class."""
    frame = next(street.drive(seed, 1))
    letterbox = Letterbox(InputSpec(INPUT_SIZE)).fill(Picture.from_bgr(frame.image))
    target = np.zeros((len(anchors), INPUT_SIZE[1] // STRIDE, INPUT_SIZE[0] // STRIDE, 6), "f4")
    for box, name in zip(letterbox.placement.to_input(frame.xyxy), frame.classes, strict=True):
        centre, size = (box[:2] + box[2:]) / 2 / STRIDE, box[2:] - box[:2]
        column, row = centre.astype(int)
        fit = iou(np.hstack([anchors * 0, anchors]), np.array([0, 0, *size]))
        for anchor in np.flatnonzero(fit >= min(fit.max(), 0.45)):
            if name in street.CLASSES:
                offsets = [*(centre % 1), *np.log(size / anchors[anchor])]
                target[anchor, row, column] = [*offsets, 1, street.CLASSES.index(name)]
            elif not target[anchor, row, column, 4]:
                target[anchor, row, column, 4] = -1
    return letterbox.pixels, target


def loss(raw: Any, target: Any) -> Any:
    raw = raw.reshape(len(raw), target.shape[1], -1, *raw.shape[2:]).permute(0, 1, 3, 4, 2)
    cross_entropy = functional.binary_cross_entropy_with_logits
    known, present = target[..., 4] >= 0, target[..., 4] > 0
    total = cross_entropy(raw[..., 4][known], target[..., 4][known], reduction="sum")
    raw, wanted = raw[present], target[present]
    total += 2 * (raw[:, :2].sigmoid() - wanted[:, :2]).abs().sum()
    total += 4 * (raw[:, 2:4] - wanted[:, 2:4]).abs().sum()
    classes = functional.one_hot(wanted[:, 5].long(), len(street.CLASSES)).float()
    return (total + cross_entropy(raw[:, 5:], classes, reduction="sum")) / len(target)


def save(network: Any, path: Path) -> None:
    arrays = []
    for layer, following in zip(network, [*network[1:], None], strict=True):
        if isinstance(following, nn.BatchNorm2d):
            arrays += [following.bias, following.weight]
            arrays += [following.running_mean, following.running_var, layer.weight]
        elif isinstance(layer, nn.Conv2d):
            arrays += [layer.bias, layer.weight]
    header = np.array([0, 2, 0, STEPS * BATCH, 0], "<i4").tobytes()
    write_atomically(path, header + b"".join(a.detach().numpy().tobytes() for a in arrays))


def main() -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network, anchors = build()
    network[-1].bias.data.view(len(anchors), -1)[:, 4] = -6  # nearly every cell is background
    network = network.to(memory_format=torch.channels_last)
    examples = zip(*(example(seed, anchors) for seed in SEEDS), strict=True)
    images, targets = (torch.from_numpy(np.stack(part)) for part in examples)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, STEPS, pct_start=0.1)
    for step in range(STEPS):
        rows = torch.randint(len(images), (BATCH,))
        error = loss(network(images[rows].permute(0, 3, 1, 2) / 255), targets[rows])
        optimizer.zero_grad()
        error.backward()
        optimizer.step()
        schedule.step()
        if step % 100 == 0:
            print(f"step {step}: loss {error.item():.2f}", flush=True)
    save(network, WEIGHTS)


if __name__ == "__main__":
    main()
