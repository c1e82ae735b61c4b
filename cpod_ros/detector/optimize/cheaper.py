"""Make a network cheaper: fewer classes, half precision, or 8-bit integers."""

import json
import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from cpod_ros.core.classes import canonical
from cpod_ros.core.picture import Picture
from cpod_ros.detector.graph import inputs_of, metadata, opset_of, prune, set_metadata
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.detector.model import SEEN_FRAMES, Model
from cpod_ros.detector.optimize import rewrites
from cpod_ros.detector.optimize.integer_rewrites import integer_heads, stem_in_blocks
from cpod_ros.detector.optimize.pairs import convolve_in_pairs
from cpod_ros.detector.providers import import_runtime
from cpod_ros.support.errors import CpodError, ModelError, one_line

PER_CHANNEL_OPSET = 13
QUANTIZED = ["Conv", "LeakyRelu", "MaxPool", "Resize", "Concat", "Add", "Transpose", "Reshape"]


def keep_classes(model: Model, classes: Sequence[str]) -> Model:
    """Drop the other classes' channels from a Darknet network's heads."""
    if model.format != "darknet" or "precision" in metadata(model.proto):
        raise ModelError(
            f"{model.path}: classes can be dropped only from a plain converted Darknet model"
        )
    known = [canonical(name) for name in model.contract.names]
    if unknown := [name for name in classes if canonical(name) not in known]:
        raise ModelError(f"{model.path}: has no class {', '.join(unknown)}")
    kept = sorted({known.index(canonical(name)) for name in classes})
    graph = model.proto.graph
    made_by = {name: node for node in graph.node for name in node.output}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for output in graph.output:
        convolution = made_by[made_by[output.name].input[0]]
        channels = output.type.tensor_type.shape.dim[1]
        if convolution.op_type != "Conv":
            raise ModelError(f"{model.path}: a head does not end in a linear convolution")
        by_anchor = np.arange(channels.dim_value).reshape(-1, 5 + len(known))
        rows = by_anchor[:, [*range(5), *(5 + index for index in kept)]].ravel()
        for name in convolution.input[1:]:
            constants[name].CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(constants[name])[rows], name)
            )
        channels.dim_value = len(rows)
    names = tuple(model.contract.names[index] for index in kept)
    set_metadata(model.proto, names=json.dumps(names))
    return replace(model, contract=replace(model.contract, names=names))


def as_fp16(model: Model) -> onnx.ModelProto:
    import_runtime()
    from onnxruntime.transformers.float16 import convert_float_to_float16
    from onnxruntime.transformers.onnx_model import OnnxModel

    _check_unoptimized(model)
    halved = OnnxModel(convert_float_to_float16(model.proto, keep_io_types=True))
    halved.topological_sort(is_deterministic=True)
    return _described(halved.model, model, precision="fp16")


def as_int8(model: Model, pictures: Iterable[tuple[str, Picture]]) -> onnx.ModelProto:
    """`pictures`, each with its digest, show the range of each activation."""
    import_runtime()
    from onnxruntime import quantization

    _check_unoptimized(model)
    seen: list[str] = []
    feeds = _feeds(model, pictures, seen)

    overrides, spec = {}, model.contract.input
    if not spec.mean:  # then the frame's bytes are the quantized input as they are
        step = {
            "scale": np.array(1 / spec.divisor, np.float32),
            "zero_point": np.array(0, np.uint8),
        }
        overrides[model.contract.input_name] = [step]

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> Any:
            return next(feeds, None)

    with tempfile.TemporaryDirectory() as scratch:
        plain, quantized = Path(scratch, "plain.onnx"), Path(scratch, "int8.onnx")
        level = logging.root.level
        logging.root.setLevel(logging.ERROR)  # the quantizer logs advice for other networks there
        try:
            proto = model.proto
            if opset_of(proto) < PER_CHANNEL_OPSET:
                proto = onnx.version_converter.convert_version(proto, PER_CHANNEL_OPSET)
            heads = _head_nodes(proto.graph)
            rewrites.pool_before_activation(proto.graph)
            if model.format == "darknet":
                rewrites.widen_stem(proto, model.contract.input.size)
                rewrites.double_by_copying(proto)
                convolve_in_pairs(proto)
            prune(proto.graph)
            del proto.graph.value_info[:]  # the rewrites leave some of these shapes wrong
            onnx.save(proto, plain)
            quantization.quantize_static(
                plain,
                quantized,
                Reader(),
                quant_format=quantization.QuantFormat.QOperator,
                op_types_to_quantize=QUANTIZED,
                nodes_to_exclude=heads,
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
                per_channel=True,
                # 8-bit weights overflow on CPUs without VNNI, so boxes would differ by machine.
                reduce_range=True,
                extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": overrides},
            )
        except CpodError:
            raise
        except Exception as error:  # the quantizer's errors share no base class
            raise ModelError(f"{model.path}: cannot be quantized: {one_line(error)}") from error
        finally:
            logging.root.setLevel(level)
        proto = onnx.load(quantized)
    if model.format == "darknet":
        stem_in_blocks(proto, spec.size)
        integer_heads(proto, heads)
        prune(proto.graph)
    return _described(proto, model, precision="int8", **{SEEN_FRAMES: " ".join(seen)})


def _check_unoptimized(model: Model) -> None:
    if precision := metadata(model.proto).get("precision"):
        raise ModelError(f"{model.path}: is already {precision}; start from the original")


def _described(proto: onnx.ModelProto, model: Model, **entries: str) -> onnx.ModelProto:
    set_metadata(proto, **metadata(model.proto) | {"format": model.format} | entries)
    return proto


def _feeds(
    model: Model, pictures: Iterable[tuple[str, Picture]], seen: list[str]
) -> Iterator[dict[str, Any]]:
    contract, spec = model.contract, model.contract.input
    letterbox, inputs = Letterbox(spec), inputs_of(model.proto)
    for digest, picture in pictures:
        seen.append(digest)
        pixels = (letterbox.fill(picture).pixels / spec.divisor - (spec.mean or 0)) / (
            spec.deviation or 1
        )
        values = contract.constants | {contract.input_name: pixels.transpose(2, 0, 1)[None]}
        yield {
            name: np.ascontiguousarray(
                value, helper.tensor_dtype_to_np_dtype(inputs[name].type.tensor_type.elem_type)
            )
            for name, value in values.items()
        }


def _head_nodes(graph: onnx.GraphProto) -> list[str]:
    """The last convolutions and all that follows: eight bits are too coarse for coordinates."""
    tail, names = {tensor.name for tensor in graph.output}, []
    for index, node in reversed(list(enumerate(graph.node))):
        node.name = node.name or f"node_{index}"
        if not tail.isdisjoint(node.output):
            names.append(node.name)
            if node.op_type != "Conv":
                tail.update(node.input)
    return names
