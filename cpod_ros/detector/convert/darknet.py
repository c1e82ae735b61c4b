"""Convert Darknet's YOLOv3, YOLOv4 and YOLOv7 to an ONNX file that describes itself."""

import hashlib
import json
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from cpod_ros.core.boxes import Size
from cpod_ros.detector.convert.darknet_cfg import CfgSection, read_cfg
from cpod_ros.detector.convert.darknet_dialect import Dialect, dialect_of
from cpod_ros.detector.graph import GraphBuilder, empty_model, float_tensor, prune, set_metadata
from cpod_ros.detector.letterbox import check_input_size
from cpod_ros.support.errors import ModelError
from cpod_ros.support.files import MEGABYTE, read_bytes

log = logging.getLogger(__name__)

TINY_SHA256 = "dccea06f59b781ec1234ddf8d1e94b9519a97f4245748a7d4db75d5b7080a42c"
MAX_WEIGHTS_BYTES = 2000 * MEGABYTE  # an ONNX file holds at most 2 GB
ACTIVATIONS = ("linear", "leaky", "logistic", "swish", "mish")


@dataclass(frozen=True)
class Tensor:
    name: str
    channels: int
    height: int
    width: int


class Weights:
    """The float32 stream of a weights file, handed out in order."""

    def __init__(self, path: Path, cfg: Path) -> None:
        data = read_bytes(path, MAX_WEIGHTS_BYTES)
        self.sha256 = hashlib.sha256(data).hexdigest()
        self._mismatch = f"{path}: does not fit {cfg}"
        if len(data) < 20 or len(data) % 4:
            raise ModelError(f"{path}: cut off, or not Darknet weights ({len(data)} bytes)")
        major, minor = np.frombuffer(data, "<i4", 2).tolist()
        self._rest = np.frombuffer(data, "<f4", offset=20 if (major, minor) >= (0, 2) else 16)
        if not np.isfinite(self._rest).all():
            raise ModelError(f"{path}: holds values that are not finite")

    def take(self, *shape: int) -> NDArray[np.float64]:
        count = math.prod(shape)
        if count > len(self._rest):
            raise ModelError(f"{self._mismatch}: it ends early (cut off, or another network's)")
        values, self._rest = self._rest[:count], self._rest[count:]
        return values.reshape(shape).astype(np.float64)

    def check_used_up(self) -> None:
        if len(self._rest):
            raise ModelError(f"{self._mismatch}: {len(self._rest):,} values are left over")


class Network:
    """Turns cfg sections into ONNX nodes, one method a kind of layer."""

    def __init__(self, weights: Weights, size: Size, dialect: Dialect) -> None:
        self.model = empty_model("darknet")
        self.heads: list[dict[str, Any]] = []
        self._builder = GraphBuilder(self.model, "")
        self._weights = weights
        self._epsilon = dialect.batch_norm_epsilon
        self._layers: list[Tensor] = []
        self._last = Tensor("images", 3, size[1], size[0])
        self.model.graph.input.append(float_tensor("images", [1, 3, size[1], size[0]]))

    def add(self, section: CfgSection) -> None:
        layers = {
            "convolutional": self._convolution,
            "maxpool": self._max_pool,
            "upsample": self._upsample,
            "route": self._route,
            "shortcut": self._shortcut,
            "yolo": self._head,
        }
        if section.kind not in layers:
            raise section.error(f"is not a layer that can be converted ({', '.join(layers)})")
        self._last = layers[section.kind](section, self._last)
        if min(self._last.height, self._last.width) < 1:
            raise section.error("leaves no pixels; use a larger --size")
        self._layers.append(self._last)

    def _convolution(self, section: CfgSection, source: Tensor) -> Tensor:
        filters, size = section.integer("filters", least=1), section.integer("size", 1, least=1)
        stride = section.integer("stride", 1, least=1)
        pad = size // 2 if section.integer("pad", 0) else section.integer("padding", 0)
        bias, gain = self._weights.take(filters), np.ones(filters)
        if section.integer("batch_normalize", 0):
            scale, mean, variance = self._weights.take(3, filters)
            if (variance < 0).any():
                raise section.error("has a negative variance: the weights are another network's")
            gain = scale / np.sqrt(variance + self._epsilon)
            bias = bias - mean * gain
        kernel = self._weights.take(filters, source.channels, size, size)
        kernel *= gain[:, None, None, None]
        name = self._builder.op(
            "Conv", source.name, kernel, bias,
            kernel_shape=[size] * 2, strides=[stride] * 2, pads=[pad] * 4,
        )  # fmt: skip
        sides = ((side + 2 * pad - size) // stride + 1 for side in (source.height, source.width))
        return Tensor(self._activate(section, name, "logistic"), filters, *sides)

    def _activate(self, section: CfgSection, name: str, default: str) -> str:
        activation = section.options.get("activation", default)
        op = self._builder.op
        match activation:
            case "linear":
                return name
            case "leaky":
                return op("LeakyRelu", name, alpha=0.1)
            case "logistic":
                return op("Sigmoid", name)
            case "swish":
                return op("Mul", name, op("Sigmoid", name))
            case "mish":
                return op("Mul", name, op("Tanh", op("Softplus", name)))
        raise section.error(
            f"activation={activation} cannot be converted ({', '.join(ACTIVATIONS)} can)"
        )

    def _max_pool(self, section: CfgSection, source: Tensor) -> Tensor:
        stride = section.integer("stride", 1, least=1)
        size = section.integer("size", stride, least=1)
        padding = section.integer("padding", size - 1)
        before = (source.height, source.width)
        sides = [(side + padding - size) // stride + 1 for side in before]
        start = padding // 2
        # Only as much padding at the end as the last window reads.
        end = [
            max((new - 1) * stride + size - start - old, 0)
            for new, old in zip(sides, before, strict=True)
        ]
        name = self._builder.op(
            "MaxPool", source.name,
            kernel_shape=[size] * 2, strides=[stride] * 2, pads=[start, start, *end],
        )  # fmt: skip
        return Tensor(name, source.channels, *sides)

    def _upsample(self, section: CfgSection, source: Tensor) -> Tensor:
        stride = section.integer("stride", 2, least=1)
        name = self._builder.op(
            "Resize", source.name, "", [1.0, 1.0, stride, stride],
            mode="nearest", nearest_mode="floor", coordinate_transformation_mode="asymmetric",
        )  # fmt: skip
        return Tensor(name, source.channels, source.height * stride, source.width * stride)

    def _route(self, section: CfgSection, _: Tensor) -> Tensor:
        layers = [self._earlier(section, index) for index in section.integers("layers")]
        first, *others = parts = [self._group(section, layer) for layer in layers]
        if not others:
            return first
        if any((part.height, part.width) != (first.height, first.width) for part in others):
            raise section.error("joins layers of different sizes; --size must be a multiple of 32")
        name = self._builder.op("Concat", *(part.name for part in parts), axis=1)
        return Tensor(name, sum(part.channels for part in parts), first.height, first.width)

    def _group(self, section: CfgSection, source: Tensor) -> Tensor:
        """The share of a layer's channels that a route takes."""
        groups, index = section.integer("groups", 1, least=1), section.integer("group_id", 0)
        if index >= groups or source.channels % groups:
            raise section.error(
                f"cannot take group {index} of {groups} from {source.channels} channels"
            )
        if groups == 1:
            return source
        channels = source.channels // groups
        name = self._builder.slice(source.name, 1, index * channels, (index + 1) * channels)
        return Tensor(name, channels, source.height, source.width)

    def _shortcut(self, section: CfgSection, source: Tensor) -> Tensor:
        other, *more = (self._earlier(section, i) for i in section.integers("from"))
        shape = (source.channels, source.height, source.width)
        if more or (other.channels, other.height, other.width) != shape:
            raise section.error("must add one layer of the same shape")
        name = self._builder.op("Add", source.name, other.name)
        return Tensor(self._activate(section, name, "linear"), *shape)

    def _head(self, section: CfgSection, source: Tensor) -> Tensor:
        sizes, classes = section.numbers("anchors"), section.integer("classes", least=1)
        count = len(sizes) // 2
        mask = section.integers("mask") if "mask" in section.options else list(range(count))
        if self._weights.sha256 == TINY_SHA256 and mask == [0, 1, 2]:
            log.warning(
                "These are the released YOLOv3-tiny weights, which were trained with "
                "mask=1,2,3 where the cfg says 0,1,2. Using 1,2,3."
            )
            mask = [1, 2, 3]
        if len(sizes) % 2 or min(sizes) <= 0 or not all(0 <= index < count for index in mask):
            raise section.error("mask must index pairs of positive anchors")
        if source.channels != len(mask) * (5 + classes):
            raise section.error(f"needs filters={len(mask) * (5 + classes)} in the layer above")
        scale, new_coords = section.number("scale_x_y", 1), bool(section.integer("new_coords", 0))
        if scale <= 0:
            raise section.error("scale_x_y must be positive")
        logits = self._before_logistic(section, source) if new_coords else source.name
        name = self._builder.op("Identity", logits, output=f"head_{len(self.heads)}")
        shape = [1, source.channels, source.height, source.width]
        self.model.graph.output.append(float_tensor(name, shape))
        anchors = [sizes[2 * index : 2 * index + 2] for index in mask]
        self.heads.append(
            {"anchors": anchors, "classes": classes, "scale_x_y": scale, "new_coords": new_coords}
        )
        return source

    def _before_logistic(self, section: CfgSection, source: Tensor) -> str:
        """Every head gives logits, so that decoding can leave the sigmoid to the rows it keeps."""
        for node in self.model.graph.node:
            if node.op_type == "Sigmoid" and source.name in node.output:
                return str(node.input[0])
        raise section.error("new_coords=1 needs activation=logistic in the layer above")

    def _earlier(self, section: CfgSection, index: int) -> Tensor:
        if not -len(self._layers) <= index < len(self._layers):
            raise section.error(f"refers to layer {index}, which does not come before it")
        return self._layers[index]


def convert(
    cfg: Path, weights: Path, names: Sequence[str], size: Size | None = None
) -> onnx.ModelProto:
    """The network with raw heads as outputs, and its anchors and class names as metadata."""
    net, *layers = sections = read_cfg(cfg)
    dialect = dialect_of(sections)
    size = size or (net.integer("width"), net.integer("height"))
    check_input_size(size, cfg)
    stream = Weights(weights, cfg)
    network = Network(stream, size, dialect)
    for section in layers:
        network.add(section)
    stream.check_used_up()
    if not network.heads:
        raise ModelError(f"{cfg}: has no [yolo] section")
    for head in network.heads:
        if head["classes"] != len(names):
            raise ModelError(f"{cfg}: has {head['classes']} classes, but {len(names)} names given")
    if dialect.is_yolov3:
        decoding = {"anchors": json.dumps([head["anchors"] for head in network.heads])}
    else:
        prune(network.model.graph)
        # A release that knows only YOLOv3 misses "anchors", so it refuses and does not misread.
        keys = ("anchors", "scale_x_y", "new_coords")
        heads = [{key: head[key] for key in keys} for head in network.heads]
        decoding = {"heads": json.dumps(heads), "fit": dialect.fit}
    fitted = "stretched" if dialect.fit == "stretch" else "centred letterbox on grey 128"
    set_metadata(
        network.model,
        format="darknet",
        names=json.dumps(list(names)),
        **decoding,
        input=f"RGB / 255, {fitted}",
        weights_sha256=stream.sha256,
    )
    return network.model
