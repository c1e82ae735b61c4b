import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from cpod_ros.detector import session
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.graph import GraphBuilder, empty_model, float_tensor
from cpod_ros.detector.model import FRAME, open_model, wrap
from cpod_ros.detector.operators import Operator, in_cuda_opset, why_unfit
from cpod_ros.detector.providers import RUNTIME_NAMES, import_runtime
from cpod_ros.detector.winograd import with_winograd
from cpod_ros.ros.availability import child_environment
from cpod_ros.support.errors import ModelError
from support import networks
from support.crowded_street import drive
from support.gpu_process import gpu_process, software_vulkan


@pytest.mark.parametrize("height", [3, 8, 11])
def test_winograd_keeps_the_result(height):
    rng, model = np.random.default_rng(0), empty_model("test")
    graph = GraphBuilder(model, "")
    wide = graph.op("Conv", "x", rng.normal(size=(8, 384, 3, 3)), rng.normal(size=8), pads=[1] * 4)
    graph.op("Relu", wide, output="y")
    model.graph.input.append(float_tensor("x", [1, 384, height, 5]))
    model.graph.output.append(float_tensor("y", [1, 8, height, 5]))
    plain, feed = model.SerializeToString(), {"x": rng.random((1, 384, height, 5), np.float32)}
    assert with_winograd(plain) != plain
    before, after = (
        import_runtime().InferenceSession(g).run(None, feed)[0]
        for g in (plain, with_winograd(plain))
    )
    assert np.allclose(before, after, atol=1e-3)


@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_a_gpu_that_was_asked_for_is_never_the_cpu(street, provider):
    """No machine has a GPU of this number, so with any runtime the only right end is an error."""
    with pytest.raises(ModelError, match=f"provider {provider}"):
        Detector(street.model, provider=provider, device_id=200)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_runtime_that_quietly_takes_the_cpu_instead_is_caught(street, monkeypatch):
    """Past the check of its libraries, a runtime without the provider only warns."""
    monkeypatch.setattr(session, "find_gpu", lambda *_: None)
    with pytest.raises(ModelError, match="provider cuda cannot run it"):
        Detector(street.model, provider="cuda", device_id=200)


def test_a_precision_that_the_provider_lacks_is_refused(street):
    with pytest.raises(ModelError, match="fp16 needs provider tensorrt"):
        Detector(street.model, provider="cpu", precision="fp16")


@pytest.mark.parametrize(
    ("ran_on", "provider", "by_name", "is_fit"),
    [
        (["cuda", "cuda", "cpu"], "cuda", False, True),
        (["cuda", "cuda", "cpu"], "cuda", True, False),
        (["cuda", "cpu", "cpu"], "cuda", False, False),
        (["cuda"], "tensorrt", True, False),  # it would not be in fp16
        ([], "cuda", True, False),
    ],
)
def test_where_the_convolutions_run_decides(ran_on, provider, by_name, is_fit):
    operators = [Operator("Conv", RUNTIME_NAMES[name]) for name in ran_on]
    assert (why_unfit(operators, provider, by_name) is None) == is_fit


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.01), ("fp16", 3)])
def test_the_device_path_on_webgpu_gives_the_cpus_boxes(street, cpod, precision, tolerance):
    software = software_vulkan()
    cpod(
        "model",
        "optimize",
        street.model,
        "--precision",
        precision,
        "--classes",
        "person,car",
        "-o",
        "m.onnx",
    )
    cpod(
        "replay",
        street.held_out,
        "--model",
        "m.onnx",
        "--margins",
        street.margins,
        "-o",
        "x",
        expect=2 * (precision == "fp16"),
    )
    cpod("calibrate", *street.bags, "--model", "m.onnx", "--score", "additive", "-o", "m.yaml")
    same = ["replay", street.held_out, "--model", "m.onnx", "--margins", "m.yaml"]
    cpod(*same, "--provider", "cpu", "-o", "golden")
    command = [
        sys.executable,
        "-m",
        "cpod_ros.cli.main",
        *same,
        "--provider",
        "webgpu",
        "--expect",
        "golden",
        "--tolerance",
        tolerance,
    ]
    done = subprocess.run(
        list(map(str, command)), env=child_environment() | software, capture_output=True, text=True
    )
    assert "on provider webgpu" in done.stderr
    assert "0 of 8 frames differ" in done.stdout, done.stdout + done.stderr


@pytest.mark.slow
def test_a_network_shared_between_webgpu_and_the_cpu_gives_the_cpus_boxes(street):
    with gpu_process(software_vulkan()) as call:
        model = networks.with_detour(street.model, "m.onnx", networks.cpu_only)
        result = call(model, provider="webgpu")
    assert (result.provider, result.cpu_operators) == ("webgpu", ["Det"])
    expected = Detector(street.model, provider="cpu")(next(drive(3, 1)).image).xyxy
    assert len(expected) and np.array(result.boxes) == pytest.approx(expected, abs=0.01)


@pytest.mark.skipif(onnx.defs.onnx_opset_version() < 22, reason="this onnx has no opset 22")
def test_the_opset_for_cuda_keeps_the_result(street):
    recent = wrap(open_model(Path(networks.in_opset(street.model, "m.onnx", 22))))
    graph, feed = recent.SerializeToString(), {FRAME: next(drive(3, 1)).image[None, :192, :320]}
    older = in_cuda_opset(graph)
    before, after = (
        import_runtime().InferenceSession(g).run(None, feed)[0] for g in (graph, older)
    )
    assert np.allclose(before, after, atol=1e-3) and in_cuda_opset(older) is None


@pytest.mark.slow
def test_telemetry_is_off_before_the_runtime_loads(street):
    program = f"""
import os, sys
def spy(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(spy)
from cpod_ros import Detector, calibrate, evaluate, replay
import cpod_ros.detector.optimize
Detector({str(street.model)!r})
"""
    environment = {k: v for k, v in child_environment().items() if k != "ORT_DISABLE_TELEMETRY"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.split() == ["1"]
