"""A process with another ONNX Runtime or other libraries, which makes detectors on request."""

import ctypes
import json
import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from cpod_ros.detector import nvidia
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.providers import import_runtime
from cpod_ros.ros.availability import child_environment
from cpod_ros.support.errors import CpodError
from support.crowded_street import drive


def software_vulkan():
    """The variables that give the WebGPU provider a device. Skips the test if there is none."""
    drivers = list(Path(sys.prefix).glob("vulkan/share/vulkan/icd.d/lvp*.json"))
    if not drivers or not find_spec("onnxruntime_ep_webgpu"):
        pytest.skip("needs onnxruntime-ep-webgpu and software Vulkan, as .ci/run installs them")
    return {"VK_ICD_FILENAMES": str(drivers[0]), "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}


def search_first(**folders):
    """Variables such as PYTHONPATH, each with a folder put in front."""
    return {
        name: os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
        for name, folder in folders.items()
    }


def gpu_check(root, variables, *flags):
    command = [sys.executable, root / "bench" / "gpu_check.py", *flags]
    environment = child_environment() | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@contextmanager
def gpu_process(variables):
    """Gives a function that calls one of those below there. One process serves many tests."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = child_environment() | variables
    with subprocess.Popen(
        [sys.executable, "-m", __name__], env=environment, cwd=Path(__file__).parents[1], **pipes
    ) as child:

        def call(model, function="detect", variables=None, **arguments):
            request = [function, str(Path(model).absolute()), variables or {}, arguments]
            print(json.dumps(request), file=child.stdin, flush=True)
            answer = child.stdout.readline()
            assert answer, f"the process ended with {child.wait()}"
            return SimpleNamespace(**json.loads(answer))

        yield call


def detect(model, fail_later=None, **settings):
    """As the node does it: made on one thread, warmed up and used on another."""
    detector = Detector(model, **settings)
    with ThreadPoolExecutor(1) as worker:
        worker.submit(detector.warm_up).result()
        if fail_later:
            os.environ["STUB_FAIL"] = fail_later
        before = graph_launches()
        found = worker.submit(detector, next(drive(3, 1)).image).result()
    return {
        "provider": detector.provider,
        "cpu_operators": detector.cpu_operators,
        "fallback": detector.fallback,
        "replayed_a_graph": graph_launches() > before,
        "boxes": found.xyxy.tolist(),
        "options": detector._session._session.get_provider_options().get(nvidia.CUDA),
    }


def detect_without_preload(model, **settings):
    with mock.patch.dict(vars(import_runtime())) as names:
        names.pop("preload_dlls", None)
        return detect(model, **settings)


def tensorrt_options(model, **settings):
    """What a detector asks of TensorRT, whose stub cannot go on to build an engine."""
    with mock.patch.object(
        import_runtime(), "InferenceSession", side_effect=RuntimeError
    ) as opened:
        try:
            Detector(model, provider="tensorrt", **settings)
        except CpodError:
            if not opened.called:
                raise
    attempts = [call.args[2][0][1] for call in opened.call_args_list]
    return {"attempts": attempts, "tf32_switch": os.environ.get(nvidia.TF32_SWITCH)}


def graph_launches():
    try:
        return ctypes.c_int.in_dll(ctypes.CDLL(nvidia.DRIVER), "stub_graph_launches").value
    except (OSError, ValueError):
        return 0


def serve():
    for line in sys.stdin:
        function, model, variables, arguments = json.loads(line)
        log, printed = StringIO(), StringIO()
        logging.basicConfig(stream=log, force=True)
        with mock.patch.dict(os.environ, variables), redirect_stdout(printed):
            try:
                answer = {"error": None} | globals()[function](model, **arguments)
            except CpodError as error:
                answer = {"error": f"{type(error).__name__}: {error}"}
        print(
            json.dumps(answer | {"log": log.getvalue(), "printed": printed.getvalue()}), flush=True
        )


if __name__ == "__main__":
    serve()
