"""Open an ONNX file, and wrap its network so that bytes go in and top candidates come out."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper

from cpod_ros.detector.contract import Contract
from cpod_ros.detector.families import FAMILIES
from cpod_ros.detector.graph import GraphBuilder, float_tensor
from cpod_ros.detector.letterbox import check_input_size
from cpod_ros.errors import ModelError, one_line
from cpod_ros.files import MEGABYTE, read_bytes

MAX_MODEL_BYTES = 2047 * MEGABYTE
FRAME, CANDIDATES, PROBE = "cpod/frame", "cpod/candidates", "cpod/probe"
SEEN_FRAMES = "seen_frames"  # metadata: digests of the frames that quantized the network


@dataclass(frozen=True)
class Model:
    path: Path
    sha256: str
    format: str
    contract: Contract
    proto: onnx.ModelProto


def open_model(path: Path) -> Model:
    data = read_bytes(path, MAX_MODEL_BYTES)
    try:
        proto = onnx.load_model_from_string(data)
    except DecodeError as error:
        raise ModelError(f"{path}: damaged, or not an ONNX file") from error
    if not proto.graph.node:
        raise ModelError(f"{path}: damaged, or not an ONNX file: it holds no network")
    found = [name for name, family in FAMILIES.items() if family.recognises(proto)]
    if not found:
        raise ModelError(f"{path}: not a model that `cpod model convert` wrote")
    try:
        contract = FAMILIES[found[0]].contract(proto, None)
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: not a valid {found[0]} model: {one_line(error)}") from error
    check_input_size(contract.input.size, path)
    return Model(path, hashlib.sha256(data).hexdigest(), found[0], contract, proto)


def wrap(model: Model) -> onnx.ModelProto:
    """Turn `model.proto`, in place, into a graph from FRAME to CANDIDATES and PROBE.

    A row of CANDIDATES is x1, y1, x2, y2, score, class and ceiling. PROBE is not finite
    if any output of the network is not.
    """
    proto, spec = model.proto, model.contract.input
    graph = GraphBuilder(proto, "cpod/")
    network_nodes = len(proto.graph.node)
    planes = graph.op("Transpose", graph.op("Cast", FRAME, to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
    deviation = np.reshape(spec.deviation or 1.0, (-1, 1, 1))
    if spec.mean:
        planes = graph.op("Sub", planes, np.reshape(spec.mean, (3, 1, 1)) * spec.divisor)
    graph.op("Mul", planes, 1 / (spec.divisor * deviation), output=model.contract.input_name)
    graph.move_to_front(len(proto.graph.node) - network_nodes)

    found = model.contract.decode(graph)
    columns = (found.xyxy, found.score, found.class_id, found.ceiling)
    graph.op("Concat", *columns, axis=1, output=CANDIDATES)
    graph.op("ReduceMean", graph.op("Reshape", found.everything, [1, -1]), output=PROBE)

    frame_shape = [1, spec.size[1], spec.size[0], 3]
    del proto.graph.input[:], proto.graph.output[:]
    proto.graph.input.append(helper.make_tensor_value_info(FRAME, TensorProto.UINT8, frame_shape))
    proto.graph.output.append(float_tensor(CANDIDATES, [found.count, 7]))
    proto.graph.output.append(float_tensor(PROBE, [1, 1]))
    return proto
