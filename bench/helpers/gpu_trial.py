"""What gpu_check.py does with a provider. Each call is a process, as a driver may crash it."""

import ctypes
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cpod_ros.core.picture import Picture
from cpod_ros.detector import nvidia
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.detector.providers import RUNTIME_NAMES, find_gpu, import_runtime
from cpod_ros.support.errors import CpodError, ModelError
from cpod_ros.workflows.timing import raw_messages, time_stages
from support.crowded_street import drive

FRAME_SIZE = (1280, 720)


class TrialFailed(Exception):
    pass


def probe(provider: str, device_id: int) -> dict[str, str]:
    """The provider's `card`, or why it is `absent`. Raises for one that is there but broken."""
    if provider == "webgpu":
        if not find_spec("onnxruntime_ep_webgpu"):
            return {"absent": "pip install onnxruntime-ep-webgpu"}
        try:
            find_gpu(provider, 0)
        except ModelError as error:
            if "found no device" in str(error):
                return {"absent": str(error)}
            raise
        return {"card": " or ".join(vulkan_devices())}
    try:
        nvidia.card_name(0)
    except ModelError as error:
        return {"absent": str(error)}
    try:
        find_gpu(provider, device_id)
    except ModelError as error:
        is_offered = RUNTIME_NAMES[provider] in import_runtime().get_available_providers()
        if not is_offered or "libnvinfer" in str(error):  # TensorRT is an install of its own
            return {"absent": str(error)}
        raise
    return {"card": nvidia.card_name(device_id)}


def vulkan_devices() -> list[str]:
    """ONNX Runtime does not say which one it takes; it prefers a card to software."""
    vulkan, instance = ctypes.CDLL("libvulkan.so.1"), ctypes.c_void_p()
    create_info = (ctypes.c_uint64 * 8)(1)  # a VkInstanceCreateInfo with only its type set
    if vulkan.vkCreateInstance(create_info, None, ctypes.byref(instance)):
        raise ModelError("Vulkan has no working driver")
    devices, count = (ctypes.c_void_p * 16)(), ctypes.c_uint32(16)
    vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices)
    cards, software = [], []
    for device in devices[: count.value]:
        properties = ctypes.create_string_buffer(4096)
        vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
        kind, name = properties.raw[16], properties.raw[20:].split(b"\0")[0].decode()
        (software if kind == 4 else cards).append(name)  # VK_PHYSICAL_DEVICE_TYPE_CPU
    return list(dict.fromkeys(cards)) or [f"{name}, in software" for name in software]


def measure(model: Path, pictures: int, frames: int, **settings: Any) -> dict[str, Any]:
    detector = Detector(model, **settings)
    images = [next(drive(seed, 1)).image for seed in range(pictures)]
    stages = time_stages(detector, None, raw_messages(images, FRAME_SIZE), frames)["stages"]
    # After the timing, so that a CUDA graph that replayed a stale frame would show.
    letterbox = Letterbox(detector.input)
    candidates = [detector.infer(letterbox.fill(Picture.from_bgr(i))).copy() for i in images]
    return {
        "provider": detector.provider,
        "fallback": detector.fallback,
        "candidates": candidates,
        "stages": stages,
    }


def isolated(function: Callable[..., Any], seconds: float, **arguments: Any) -> Any:
    """Its result, from a process in which no runtime or driver has started yet."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([time_stages.__module__])  # so that imports take time once
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(sender, function, arguments))
    process.start()
    sender.close()
    try:
        if not receiver.poll(seconds):
            raise TrialFailed(f"no result in {seconds:g} s; see --timeout")
        result = receiver.recv()
        process.join(5)
    except EOFError:
        process.join()
        code = process.exitcode
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        raise TrialFailed(f"crashed ({how})") from None
    finally:
        process.kill()
        process.join()
    if isinstance(result, TrialFailed):
        raise result
    return result


def _answer(sender: Any, function: Callable[..., Any], arguments: dict[str, Any]) -> None:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what libraries print is not for the table
    try:
        sender.send(function(**arguments))
    except CpodError as error:
        sender.send(TrialFailed(str(error)))
