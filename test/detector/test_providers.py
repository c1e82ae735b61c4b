import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from cpod_ros.detector import providers
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.graph import GraphBuilder, empty_model, float_tensor
from cpod_ros.detector.providers import Runtime, import_runtime, nvidia_providers
from cpod_ros.detector.winograd import with_winograd
from cpod_ros.errors import ModelError
from cpod_ros.ros.tools.availability import child_environment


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
@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_a_runtime_that_quietly_takes_the_cpu_instead_is_caught(street, provider, monkeypatch):
    """Past the check of its libraries, a runtime without the provider only warns."""
    monkeypatch.setattr(providers, "_load_nvidia_libraries", lambda *_: None)
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "0")  # so that it is unset again afterwards
    with pytest.raises(ModelError, match=f"provider {provider} (did not start|cannot run it)"):
        Detector(street.model, provider=provider, device_id=200)


def test_precision_reaches_the_provider_and_its_engine_cache(street):
    (_, fp16), (_, cuda) = nvidia_providers(
        "tensorrt", Runtime(device_id=1, precision="fp16"), "ab", "1"
    )
    (_, fp32), (_, strict) = nvidia_providers("tensorrt", Runtime(), "ab", "1")
    assert (fp16["trt_fp16_enable"], fp16["device_id"], cuda["device_id"]) == ("True", "1", "1")
    assert (fp32["trt_fp16_enable"], strict["use_tf32"]) == ("False", "0")
    assert fp16["trt_engine_cache_path"] != fp32["trt_engine_cache_path"]
    with pytest.raises(ModelError, match="fp16 needs provider tensorrt"):
        Detector(street.model, provider="cpu", precision="fp16")


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.01), ("fp16", 3)])
def test_the_device_path_on_webgpu_gives_the_cpus_boxes(street, cpod, precision, tolerance):
    drivers = list(Path(sys.prefix).glob("vulkan/share/vulkan/icd.d/lvp*.json"))
    if not drivers or not find_spec("onnxruntime_ep_webgpu"):
        pytest.skip("needs onnxruntime-ep-webgpu and software Vulkan, as .ci/run installs them")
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
    software = {"VK_ICD_FILENAMES": str(drivers[0]), "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}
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
