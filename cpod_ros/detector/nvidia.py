"""Load NVIDIA's libraries, find the card, and configure the CUDA and TensorRT providers."""

import ctypes
import hashlib
import io
import os
import subprocess
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from cpod_ros.core.fingerprint import Precision
from cpod_ros.support.errors import ModelError, one_line
from cpod_ros.support.files import cache_folder

CUDA, TENSORRT = "CUDAExecutionProvider", "TensorrtExecutionProvider"
DRIVER = "libcuda.so.1"
TF32_SWITCH = "NVIDIA_TF32_OVERRIDE"


def load_libraries(ort: Any, provider: str) -> None:
    """Names all that are missing, where ONNX Runtime would only warn of the first."""
    if (CUDA if provider == "cuda" else TENSORRT) not in ort.get_available_providers():
        raise ModelError(
            f"provider {provider} is not in this ONNX Runtime: "
            "pip uninstall onnxruntime, then pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    if hasattr(ort, "preload_dlls"):  # finds pip's libraries; before 1.21, only the system's count
        with redirect_stdout(io.StringIO()):  # it prints what is raised below
            ort.preload_dlls()
    needed = _linked_libraries(ort, "cuda")
    if provider == "tensorrt":
        with suppress(ImportError):
            import_module("tensorrt_libs")  # pip's TensorRT loads its libraries on import
        needed += _linked_libraries(ort, "tensorrt")
    if missing := [name for name in dict.fromkeys(needed) if not _loads(name)]:
        raise ModelError(
            f"provider {provider} lacks these libraries: {', '.join(missing)}. "
            f"ONNX Runtime {ort.__version__} needs {_sources(missing, needed)}"
        )


def card_name(device_id: int) -> str:
    """As CUDA numbers the cards, which may differ from nvidia-smi's order."""
    if not _loads(DRIVER):
        raise ModelError(f"there is no NVIDIA driver ({DRIVER})")
    driver = ctypes.CDLL(DRIVER)
    count, card, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
    if status := driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        raise ModelError(f"the NVIDIA driver finds no usable card (CUDA error {status})")
    if not 0 <= device_id < count.value:
        raise ModelError(f"device_id is {device_id}, but the last card is {count.value - 1}")
    driver.cuDeviceGet(ctypes.byref(card), device_id)
    driver.cuDeviceGetName(name, len(name), card)
    return name.value.decode(errors="replace")


def cuda_options(device_id: int, precision: Precision, capture: bool) -> dict[str, str]:
    return {
        "device_id": str(device_id),
        "use_tf32": str(int(precision != "fp32")),
        "enable_cuda_graph": str(int(capture)),
    }


def tensorrt_options(
    ort: Any, graph: bytes, device_id: int, precision: Precision, capture: bool
) -> dict[str, str]:
    """Also makes the folder for the engines. Call after `load_libraries`."""
    if precision == "fp32":
        os.environ[TF32_SWITCH] = "0"  # this provider has no option for it
    library = next(name for name in _linked_libraries(ort, "tensorrt") if "nvinfer.so" in name)
    # ONNX Runtime's own key for an engine is made of tensors' names and the card's generation.
    # The wrapped graph also holds the weights, the input size and the decoding.
    built_for = (
        hashlib.sha256(graph).hexdigest(),
        card_name(device_id),
        ort.__version__,
        ctypes.CDLL(library).getInferLibVersion(),
        os.environ.get(TF32_SWITCH),
    )
    key = hashlib.sha256(repr(built_for).encode()).hexdigest()[:24]
    engines = cache_folder() / "tensorrt" / f"{key}-{precision}"
    try:
        engines.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ModelError(
            f"TensorRT's engines cannot be kept ({one_line(error)}); set CPOD_CACHE"
        ) from error
    return {
        "device_id": str(device_id),
        "trt_fp16_enable": str(precision == "fp16"),
        "trt_cuda_graph_enable": str(capture),
        "trt_engine_cache_enable": "True",
        "trt_engine_cache_path": str(engines),
        "trt_timing_cache_enable": "True",
    }


def _linked_libraries(ort: Any, provider: str) -> list[str]:
    """Read from the provider's own file, as each release and each Jetson build needs others."""
    plugin = Path(ort.__file__).with_name("capi") / f"libonnxruntime_providers_{provider}.so"
    links = subprocess.run(["ldd", plugin], capture_output=True, text=True, check=False).stdout
    names = (line.split()[0] for line in links.splitlines() if "=>" in line)
    return [name for name in names if name.startswith(("libcu", "libnv"))]


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _sources(missing: list[str], needed: list[str]) -> str:
    """Where the missing libraries come from."""
    major = dict(name.split(".so.") for name in needed if ".so." in name)
    cuda = major.get("libcudart", "")

    def source(library: str) -> str:
        if library == DRIVER:
            return "an NVIDIA driver"
        if library.startswith(("libnvinfer", "libnvonnxparser")):
            tensorrt = major["libnvinfer"]
            return f"TensorRT {tensorrt} (pip install 'tensorrt-cu{cuda}-libs=={tensorrt}.*')"
        return f"CUDA {cuda} with cuDNN (pip install 'onnxruntime-gpu[cuda,cudnn]')"

    return " and ".join(dict.fromkeys(map(source, missing))) + "; on a Jetson, JetPack brings them"
