"""Open an ONNX Runtime session on the provider that was asked for, or say why not."""

import ctypes
import logging
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from cpod_ros.detector.winograd import with_winograd
from cpod_ros.errors import ModelError, one_line
from cpod_ros.files import cache_folder
from cpod_ros.fingerprint import Precision

log = logging.getLogger(__name__)

Provider = Literal["auto", "cpu", "cuda", "tensorrt", "webgpu"]
RUNTIME_NAMES = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
    "webgpu": "WebGpuExecutionProvider",
}
# The first provider of each is the one that `auto` needs.
PROVIDERS_FOR = {"tf32": ("cuda", "tensorrt"), "fp16": ("tensorrt",)}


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


def open_session(graph: bytes, sha256: str, runtime: Runtime) -> tuple[Any, str]:
    """The session and its provider. Only `auto` ever falls back to the CPU."""
    able = PROVIDERS_FOR.get(runtime.precision)
    if able and runtime.provider not in ("auto", *able):
        raise ModelError(f"precision {runtime.precision} needs provider {' or '.join(able)}")
    provider: str = runtime.provider
    if provider == "auto" and able:
        provider = able[0]
    elif provider == "auto":
        provider = "cpu"
        if RUNTIME_NAMES["cuda"] in import_runtime().get_available_providers():
            try:
                return _open(graph, sha256, "cuda", runtime), "cuda"
            except ModelError as error:
                log.warning("Running on the CPU, because %s", error)
    return _open(graph, sha256, provider, runtime), provider


def nvidia_providers(
    provider: str, runtime: Runtime, sha256: str, version: str
) -> list[tuple[str, dict[str, str]]]:
    cuda = {
        "device_id": str(runtime.device_id),
        "use_tf32": str(int(runtime.precision != "fp32")),
        "enable_cuda_graph": str(int(provider == "cuda")),
    }
    if provider == "cuda":
        return [(RUNTIME_NAMES["cuda"], cuda)]
    # ONNX Runtime's own key for an engine covers neither the weights nor TF32.
    engines = cache_folder() / "tensorrt" / f"{sha256[:16]}-{runtime.precision}-{version}"
    tensorrt = {
        "device_id": str(runtime.device_id),
        "trt_fp16_enable": str(runtime.precision == "fp16"),
        "trt_cuda_graph_enable": "True",
        "trt_engine_cache_enable": "True",
        "trt_engine_cache_path": str(engines),
        "trt_timing_cache_enable": "True",
    }
    return [(RUNTIME_NAMES["tensorrt"], tensorrt), (RUNTIME_NAMES["cuda"], cuda)]


def _open(graph: bytes, sha256: str, provider: str, runtime: Runtime) -> Any:
    ort = import_runtime()
    options = ort.SessionOptions()
    options.log_severity_level = 4  # failures are raised; their log lines would only repeat them
    options.intra_op_num_threads = runtime.threads or len(os.sched_getaffinity(0))
    # Between frames the cores belong to DDS and to the next frame's decoding.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers: list[Any] | None = [RUNTIME_NAMES["cpu"]]
    if provider != "cpu":
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    if provider == "webgpu":
        providers = None
        options.add_provider_for_devices([_webgpu_device(ort, runtime)], {"enableInt64": "1"})
    elif provider != "cpu":
        _load_nvidia_libraries(ort, provider)
        providers = nvidia_providers(provider, runtime, sha256, ort.__version__)
        if provider == "tensorrt":
            Path(providers[0][1]["trt_engine_cache_path"]).mkdir(parents=True, exist_ok=True)
            if runtime.precision == "fp32":
                os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # TensorRT has no option for it here
    try:
        if provider == "cpu":
            graph = with_winograd(graph)
        session = ort.InferenceSession(graph, options, providers, enable_fallback=0)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(f"provider {provider} cannot run it: {one_line(error)}") from error
    if session.get_providers()[0] != RUNTIME_NAMES[provider]:
        raise ModelError(f"provider {provider} did not start; is there a GPU with a driver?")
    session._model_bytes = None  # kept only for a fallback, which is off
    return session


def _load_nvidia_libraries(ort: Any, provider: str) -> None:
    if RUNTIME_NAMES[provider] not in ort.get_available_providers():
        raise ModelError(
            f"provider {provider} is not in this ONNX Runtime: "
            "pip uninstall onnxruntime, then pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    ort.preload_dlls()
    plugin = Path(ort.__file__).with_name("capi") / f"libonnxruntime_providers_{provider}.so"
    links = subprocess.run(["ldd", plugin], capture_output=True, text=True, check=False).stdout
    unresolved = [line.split()[0] for line in links.splitlines() if "=> not found" in line]
    missing = [name for name in unresolved if not _is_loaded(name)]
    if missing:
        raise ModelError(f"provider {provider} lacks these libraries: {', '.join(missing)}")


def _is_loaded(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _webgpu_device(ort: Any, runtime: Runtime) -> Any:
    try:
        import onnxruntime_ep_webgpu as plugin
    except ImportError as error:
        raise ModelError("provider webgpu needs: pip install onnxruntime-ep-webgpu") from error
    if runtime.device_id:
        raise ModelError("provider webgpu takes the GPU that Vulkan prefers: device_id must be 0")

    def device() -> Any:
        return next((d for d in ort.get_ep_devices() if d.ep_name == plugin.get_ep_name()), None)

    if "webgpu" not in _registered:
        ort.register_execution_provider_library("webgpu", plugin.get_library_path())
        _registered.add("webgpu")
    if device() is None:
        raise ModelError("provider webgpu found no device: it needs libvulkan.so.1 and a driver")
    return device()


_registered: set[str] = set()
