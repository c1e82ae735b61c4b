"""Open an ONNX Runtime session on one provider, or say why not."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from cpod_ros.core.fingerprint import Precision
from cpod_ros.detector import nvidia
from cpod_ros.detector.winograd import with_winograd
from cpod_ros.support.errors import ModelError, one_line

Provider = Literal["auto", "cpu", "cuda", "tensorrt", "webgpu"]
RUNTIME_NAMES = {
    "cpu": "CPUExecutionProvider",
    "cuda": nvidia.CUDA,
    "tensorrt": nvidia.TENSORRT,
    "webgpu": "WebGpuExecutionProvider",
}
# The first provider of each is the one that `auto` needs.
PROVIDERS_FOR = {"tf32": ("cuda", "tensorrt"), "fp16": ("tensorrt",)}
# What ONNX Runtime puts around a cause: its status, C++ functions, and the failed call's place.
CLUTTER = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Error in execution: | ; GPU=.*"
    r"|/\S+\.(?:cc|cu|h):\d+ [^()]*\(.*?\)(?: const)?(?: \[with [^\]]*\])? "
)


@dataclass(frozen=True)
class Runtime:
    """Where and how the network runs. Only `precision` changes its boxes."""

    provider: Provider = "auto"
    device_id: int = 0
    precision: Precision = "fp32"
    threads: int = 0  # 0: every core that this process may use


def import_runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        raise ModelError(
            f"ONNX Runtime is missing ({error}): pip install onnxruntime, or onnxruntime-gpu"
        ) from error
    return onnxruntime


def cause_of(error: Exception) -> str:
    return CLUTTER.sub("", one_line(error))


def first_choice(runtime: Runtime) -> str:
    """The provider to try, with `auto` resolved."""
    able = PROVIDERS_FOR.get(runtime.precision)
    if able and runtime.provider not in ("auto", *able):
        raise ModelError(f"precision {runtime.precision} needs provider {' or '.join(able)}")
    if runtime.provider != "auto":
        return runtime.provider
    if able:
        return able[0]
    return "cuda" if nvidia.CUDA in import_runtime().get_available_providers() else "cpu"


def find_gpu(provider: str, device_id: int) -> None:
    """Load what a GPU provider needs, and raise if that or its device is missing."""
    if provider == "webgpu":
        _webgpu_device(device_id)
        return
    nvidia.load_libraries(import_runtime(), provider)
    try:
        nvidia.card_name(device_id)
    except ModelError as error:
        raise ModelError(f"provider {provider} cannot start: {error}") from error


def open_session(graph: bytes, provider: str, runtime: Runtime, profile: Path | None = None) -> Any:
    """A GPU takes the whole graph, as one CUDA graph where it has those, or this raises.

    With a `profile`, operators may go to the CPU, and that folder gets the record of which did.
    ONNX Runtime's own errors are passed on.
    """
    ort, whole = import_runtime(), profile is None
    options = ort.SessionOptions()
    options.log_severity_level = 4  # failures are raised; their log lines would only repeat them
    options.intra_op_num_threads = runtime.threads or len(os.sched_getaffinity(0))
    # Between frames the cores belong to DDS and to the next frame's decoding.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if profile:
        options.enable_profiling, options.profile_file_prefix = True, str(profile / "profile")
    elif provider != "cpu":
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

    card = runtime.device_id, runtime.precision
    providers: list[Any] | None = None
    if provider == "cpu":
        graph, providers = with_winograd(graph), [RUNTIME_NAMES["cpu"]]
    elif provider == "webgpu":
        options.add_provider_for_devices([_webgpu_device(runtime.device_id)], {"enableInt64": "1"})
    elif provider == "cuda":
        providers = [(nvidia.CUDA, nvidia.cuda_options(*card, capture=whole))]
    else:
        providers = [
            (nvidia.TENSORRT, nvidia.tensorrt_options(ort, graph, *card, capture=whole)),
            (nvidia.CUDA, nvidia.cuda_options(*card, capture=False)),
        ]
    session = ort.InferenceSession(graph, options, providers, enable_fallback=0)
    # A provider that fails to load only warns, and older releases ignore `enable_fallback`.
    if session.get_providers()[0] != RUNTIME_NAMES[provider]:
        raise ModelError("it did not start; does the driver suit this ONNX Runtime?")
    session._model_bytes = None  # kept only for a fallback, which is off
    return session


def _webgpu_device(device_id: int) -> Any:
    ort = import_runtime()
    try:
        import onnxruntime_ep_webgpu as plugin
    except ImportError as error:
        raise ModelError("provider webgpu needs: pip install onnxruntime-ep-webgpu") from error
    if device_id:
        raise ModelError("provider webgpu takes the GPU that Vulkan prefers: device_id must be 0")
    if "webgpu" not in _registered:
        try:
            ort.register_execution_provider_library("webgpu", plugin.get_library_path())
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(
                f"provider webgpu does not load in release {ort.__version__}: {cause_of(error)}"
            ) from error
        _registered.add("webgpu")
    for device in ort.get_ep_devices():
        if device.ep_name == plugin.get_ep_name():
            return device
    raise ModelError("provider webgpu found no device: it needs libvulkan.so.1 and a driver")


_registered: set[str] = set()
