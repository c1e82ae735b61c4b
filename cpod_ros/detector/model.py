"""Open an ONNX file, and wrap its network so that bytes go in and top candidates come out."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, external_data_helper, helper, numpy_helper

from cpod_ros.core.boxes import Size
from cpod_ros.core.classes import COCO
from cpod_ros.detector.families.contract import Contract
from cpod_ros.detector.families.registry import FAMILIES
from cpod_ros.detector.graph import GraphBuilder, float_tensor, inputs_of, metadata, opset_of, prune
from cpod_ros.detector.letterbox import check_input_size
from cpod_ros.detector.other_files import UNKNOWN, what_it_is
from cpod_ros.detector.quantized_scores import why_scores_are_lost
from cpod_ros.support.errors import ModelError, OtherModel, one_line
from cpod_ros.support.files import MEGABYTE, read_bytes

log = logging.getLogger(__name__)

MAX_MODEL_BYTES = 2047 * MEGABYTE
MIN_OPSET = 10
FRAME, CANDIDATES, PROBE = "cpod/frame", "cpod/candidates", "cpod/probe"
SEEN_FRAMES = "seen_frames"  # metadata: digests of the frames that quantized the network


@dataclass(frozen=True)
class Model:
    path: Path
    sha256: str
    format: str
    contract: Contract
    proto: onnx.ModelProto


def open_model(
    path: Path, format: str | None = None, size: Size | None = None, names: Sequence[str] = ()
) -> Model:
    """The other arguments are for what the file does not say."""
    proto, sha256 = _read(path)
    format = _family(path, proto, format)
    try:
        contract = FAMILIES[format].contract(proto, size)
        if unfed := inputs_of(proto).keys() - {contract.input_name, *contract.constants}:
            raise ValueError(f"it also needs the input {', '.join(sorted(unfed))}")
        lost_scores = why_scores_are_lost(proto, contract.score_output)
    except (ValueError, LookupError, TypeError, SyntaxError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else one_line(error)
        raise OtherModel(f"{path}: cannot be used as a {format} model: {cause}") from error
    if lost_scores:
        raise ModelError(f"{path}: {lost_scores}")
    check_input_size(contract.input.size, path)
    count, known = contract.class_count, tuple(names) or contract.names
    if not known and count in (0, len(COCO)):
        log.warning("%s: has no class names; taking COCO's 80 unless --names gives others", path)
        known = COCO
    if count not in (0, len(known)):
        advice = f"give --names FILE {contract.names_advice}".strip()
        raise OtherModel(f"{path}: has {count} classes and {len(known)} names; {advice}")
    return Model(path, sha256, format, replace(contract, names=known), proto)


def parse_onnx(data: bytes, source: Path) -> onnx.ModelProto:
    """`source` names the file in the error, which says how to export one that is not ONNX."""
    try:
        proto = onnx.load_model_from_string(data)
    except DecodeError:
        proto = onnx.ModelProto()
    if not proto.graph.node or not opset_of(proto):
        raise ModelError(f"{source}: {what_it_is(source, data) or UNKNOWN}")
    return proto


def _read(path: Path) -> tuple[onnx.ModelProto, str]:
    data = read_bytes(path, MAX_MODEL_BYTES)
    proto = parse_onnx(data, path)
    try:
        if any(map(external_data_helper.uses_external_data, proto.graph.initializer)):
            onnx.load_external_data_for_model(proto, str(path.absolute().parent))
            data = proto.SerializeToString()  # the weights belong in the checksum
    except (onnx.checker.ValidationError, ValueError, OSError) as error:
        raise ModelError(f"{path}: its weights file cannot be read: {one_line(error)}") from error
    if opset_of(proto) < MIN_OPSET:
        raise ModelError(
            f"{path}: has opset {opset_of(proto)}; export it with {MIN_OPSET} or later"
        )
    return proto, hashlib.sha256(data).hexdigest()


def _family(path: Path, proto: onnx.ModelProto, asked: str | None) -> str:
    stated = metadata(proto).get("format")
    found = [
        name for name, family in FAMILIES.items() if name == stated or family.recognises(proto)
    ]
    if asked is None and len(found) == 1:
        return found[0]
    plain = {name.replace("-", ""): name for name in FAMILIES}
    chosen = plain.get((asked or "").lower().replace("-", "").replace("_", ""))
    if chosen is None:
        cause = f"'{asked}' is no known format" if asked else "the file does not show its family"
        raise ModelError(f"{path}: {cause}; give --format {', '.join(FAMILIES)}")
    if found and chosen not in found:
        raise OtherModel(f"{path}: is a {found[0]} model, not {chosen}")
    return chosen


def wrap(model: Model) -> onnx.ModelProto:
    """Turn `model.proto`, in place, into a graph from FRAME to CANDIDATES and PROBE.

    PROBE is not finite if any score of the network is not.
    """
    proto, contract, spec = model.proto, model.contract, model.contract.input
    graph, inputs = GraphBuilder(proto, "cpod/"), inputs_of(proto)
    for name, value in contract.constants.items():
        kind = helper.tensor_dtype_to_np_dtype(inputs[name].type.tensor_type.elem_type)
        proto.graph.initializer.append(numpy_helper.from_array(np.array(value, kind), name))

    _feed_bytes(graph, contract, inputs[contract.input_name].type.tensor_type.elem_type)

    found = contract.decode(graph)
    graph.op("Identity", found.rows, output=CANDIDATES)
    graph.op("ReduceMean", graph.op("Reshape", found.everything, [1, -1]), output=PROBE)

    frame_shape = [1, spec.size[1], spec.size[0], 3]
    del proto.graph.input[:], proto.graph.output[:], proto.graph.value_info[:]
    proto.graph.input.append(helper.make_tensor_value_info(FRAME, TensorProto.UINT8, frame_shape))
    proto.graph.output.append(float_tensor(CANDIDATES, [found.count, 7]))
    proto.graph.output.append(float_tensor(PROBE, [1, 1]))
    proto.ir_version = max(proto.ir_version, 4)  # before that, a constant had to be an input too
    prune(proto.graph)
    return proto


def wrapping_sha256(wrapped: onnx.ModelProto) -> str:
    """Of all that `wrap` added, which changes with the family's code and not with the file."""
    added = (x for x in (*wrapped.graph.node, *wrapped.graph.initializer) if "cpod/" in x.name)
    return hashlib.sha256(b"".join(each.SerializeToString() for each in added)).hexdigest()


def _feed_bytes(graph: GraphBuilder, contract: Contract, wanted_type: int) -> None:
    spec, nodes = contract.input, graph.graph.node
    if quantizer := _plain_quantizer(graph.graph, contract):
        quantizer.CopyFrom(
            helper.make_node("Transpose", [FRAME], quantizer.output, perm=[0, 3, 1, 2])
        )
        return
    network_nodes = len(nodes)
    planes = graph.op("Transpose", graph.op("Cast", FRAME, to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
    if spec.mean:
        planes = graph.op("Sub", planes, np.reshape(spec.mean, (3, 1, 1)) * spec.divisor)
    deviation = np.reshape(spec.deviation, (3, 1, 1)) if spec.deviation else 1.0
    scaled = graph.op("Mul", planes, 1 / (spec.divisor * deviation))
    graph.op("Cast", scaled, to=wanted_type, output=contract.input_name)
    graph.move_to(0, len(nodes) - network_nodes)


def _plain_quantizer(graph: onnx.GraphProto, contract: Contract) -> onnx.NodeProto | None:
    """An int8 network's first node, if it only turns the input back into the frame's bytes."""
    readers = [node for node in graph.node if contract.input_name in node.input]
    if contract.input.mean or [node.op_type for node in readers] != ["QuantizeLinear"]:
        return None
    values = {
        t.name: numpy_helper.to_array(t) for t in graph.initializer if t.name in readers[0].input
    }
    if len(values) != 2:
        return None
    scale, zero = (values[name] for name in readers[0].input[1:])
    is_plain = (
        zero.dtype == np.uint8 and not zero.any() and np.allclose(scale * contract.input.divisor, 1)
    )
    return readers[0] if is_plain else None
