"""Which operators a GPU provider can take, and on which provider each one ran."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import onnx

from cpod_ros.detector.graph import opset_of
from cpod_ros.detector.providers import RUNTIME_NAMES

# A CUDA graph replays the first frame's steps and sizes. With these, they vary by frame.
VARY_BY_FRAME = {"Compress", "If", "Loop", "NonMaxSuppression", "NonZero", "Scan", "Unique"}
# ONNX Runtime's own copies and changes of layout, which a user would not find in the model.
INSERTED = {"MemcpyFromHost", "MemcpyToHost", "ReorderInput", "ReorderOutput"}
CUDA_OPSET = 18  # CUDA's kernels for later ones come releases late, even for Conv and Resize


def can_be_captured(model: onnx.ModelProto) -> bool:
    bodies = (model.graph, *model.functions)
    return not any(node.op_type in VARY_BY_FRAME for body in bodies for node in body.node)


def in_cuda_opset(graph: bytes) -> bytes | None:
    """The same network in an older opset, if it is in a newer one and onnx can convert it."""
    model = onnx.load_model_from_string(graph)
    if opset_of(model) <= CUDA_OPSET:
        return None
    try:
        return bytes(onnx.version_converter.convert_version(model, CUDA_OPSET).SerializeToString())
    except Exception:  # the converter's errors share no base class
        return None


@dataclass(frozen=True)
class Operator:
    kind: str
    provider: str  # ONNX Runtime's name for it

    @property
    def is_convolution(self) -> bool:
        return "Conv" in self.kind  # also QLinearConv, FusedConv, ConvTranspose and the like


def read_profile(path: Path) -> list[Operator]:
    """The operators that ran. Unlike ONNX Runtime's own query, a profile is in every release."""
    events = json.loads(path.read_text(errors="replace"), strict=False)
    ran = {
        event["name"]: Operator(event["args"]["op_name"], event["args"]["provider"])
        for event in events
        if event["cat"] == "Node" and "provider" in event["args"]
    }
    return [operator for operator in ran.values() if operator.kind not in INSERTED]


def on_cpu(operators: Iterable[Operator]) -> tuple[str, ...]:
    return tuple(sorted({each.kind for each in operators if each.provider == RUNTIME_NAMES["cpu"]}))


def why_unfit(operators: list[Operator], provider: str, by_name: bool) -> str | None:
    """Why this split between providers does not count as running on `provider`.

    Asked for by name, it must run every convolution. `auto` only asks whether it beats the CPU.
    """
    name = RUNTIME_NAMES[provider]
    convolutions = [each for each in operators if each.is_convolution]
    left = Counter(each.kind for each in convolutions if each.provider != name)
    if left.total() > (0 if by_name else len(convolutions) / 2):
        listed = ", ".join(f"{count} {kind}" for kind, count in left.items())
        is_int8 = any(kind.startswith("QLinear") or "Integer" in kind for kind in left)
        cure = "int8 is for the CPU, so use the original" if is_int8 else "export with opset 17"
        return f"it has no kernel for its convolutions ({listed}); {cure}"
    if all(each.provider != name for each in operators):
        return "it takes none of its operators"
    return None
