"""Time a converted Darknet network in eager PyTorch, from a frame's bytes to its raw heads.

gpu_check.py runs this, perhaps in another venv: it needs only torch, onnx and numpy.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn import functional


def layer(node: onnx.NodeProto) -> Callable[..., Any]:
    given = {each.name: helper.get_attribute_value(each) for each in node.attribute}

    def max_pool(x: Any) -> Any:
        top, left, bottom, right = given["pads"]
        if any(given["pads"]):
            x = functional.pad(x, (left, right, top, bottom), value=-torch.inf)
        return functional.max_pool2d(x, given["kernel_shape"], given["strides"])

    return {
        "Conv": lambda *inputs: functional.conv2d(*inputs, given["strides"], given["pads"][:2]),
        "LeakyRelu": lambda x: functional.leaky_relu(x, given["alpha"], inplace=True),
        "MaxPool": max_pool,
        "Resize": lambda x, scales: functional.interpolate(x, scale_factor=scales[2:]),
        "Concat": lambda *parts: torch.cat(parts, 1),
        "Add": torch.add,
        "Identity": lambda x: x,
    }[node.op_type]


def network(model: Path, device: str, kind: Any) -> Callable[[Any], list[Any]]:
    graph, constants = onnx.load(model).graph, {}
    scales = {node.input[2] for node in graph.node if node.op_type == "Resize"}
    for tensor in graph.initializer:
        array = numpy_helper.to_array(tensor)
        on_device = torch.tensor(array, dtype=kind, device=device)
        constants[tensor.name] = array.tolist() if tensor.name in scales else on_device
    steps = [(layer(node), list(filter(None, node.input)), node.output[0]) for node in graph.node]

    def run(pixels: Any) -> list[Any]:
        planes = torch.from_numpy(pixels).to(device).permute(2, 0, 1)[None]
        values = constants | {graph.input[0].name: planes.to(kind) / 255}
        for function, inputs, output in steps:
            values[output] = function(*(values[name] for name in inputs))
        if device != "cpu":
            torch.cuda.synchronize(device)
        return [values[output.name] for output in graph.output]

    return run


@torch.inference_mode()
def main(task: dict[str, Any]) -> None:
    """`task["sample"]` holds an input, and the heads that ONNX Runtime gives for it."""
    sample, rows = np.load(task["sample"]), []
    pixels, expected = sample["pixels"], sample["heads"]
    has_card = torch.cuda.is_available()
    device = f"cuda:{task['device_id']}" if has_card else "cpu"
    torch.backends.cudnn.benchmark = True
    for precision in ("fp32", "tf32", "fp16") if has_card else ("fp32",):
        torch.backends.cudnn.allow_tf32 = precision == "tf32"
        run = network(task["model"], device, torch.half if precision == "fp16" else torch.float)
        for _ in range(3 if has_card else 1):
            heads = np.concatenate([head.float().cpu().numpy().ravel() for head in run(pixels)])
        times = []
        for _ in range(task["frames"]):
            start = time.perf_counter()
            run(pixels)
            times.append((time.perf_counter() - start) * 1e3)
        rows.append(
            {
                "name": f"PyTorch {torch.__version__}, {device}",
                "precision": precision,
                "error": float(np.abs(heads - expected).max() / np.abs(expected).max()),
                "network": {f"p{p}_ms": float(np.percentile(times, p)) for p in (50, 99)},
            }
        )
    print(json.dumps(rows))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
