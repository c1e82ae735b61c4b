"""The real onnxruntime-gpu, without CUDA and over stubs of it. No box here comes from a GPU."""

import os
import shutil
import sys
from ctypes.util import find_library
from pathlib import Path

import onnx
import pytest

from cpod_ros.core.picture import Picture
from cpod_ros.detector.model import open_model
from cpod_ros.detector.optimize.cheaper import as_int8
from support import networks
from support.crowded_street import drive
from support.gpu_process import gpu_check, gpu_process, search_first
from support.released_network import write_model
from support.stub_cuda import CUDNN, build_stubs

RUNTIME = Path(os.environ.get("CPOD_GPU_RUNTIME", Path(sys.prefix, "gpu-runtime"))).absolute()
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not RUNTIME.is_dir(), reason="needs dev/setup_gpu_runtime.sh"),
]


@pytest.fixture(scope="module")
def street_model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model") / "street.onnx")


@pytest.fixture(scope="module")
def stubs(tmp_path_factory):
    return build_stubs(RUNTIME, tmp_path_factory.mktemp("stubs"))


@pytest.fixture(scope="module")
def cuda(stubs):
    with gpu_process(search_first(PYTHONPATH=RUNTIME, LD_LIBRARY_PATH=stubs)) as call:
        yield call


def skip_if_installed(*libraries):
    if any(map(find_library, libraries)):
        pytest.skip(f"this machine has {' or '.join(libraries)}")


def assert_on_the_cpu(result, cause):
    assert (result.error, result.provider) == (None, "cpu")
    assert result.boxes and cause in result.fallback and result.fallback in result.log


def test_without_cuda_auto_takes_the_cpu_and_the_others_name_what_is_missing(street_model):
    skip_if_installed("cublas", "nvinfer")
    with gpu_process(search_first(PYTHONPATH=RUNTIME)) as call:
        auto = call(street_model)
        assert_on_the_cpu(auto, "libcublas.so")
        assert not auto.printed
        for settings in ({"provider": "cuda"}, {"precision": "tf32"}):
            error = call(street_model, **settings).error
            assert "libcublas.so" in error and "'onnxruntime-gpu[cuda,cudnn]'" in error
        error = call(street_model, precision="fp16").error
        assert "libnvinfer.so.10" in error and "-libs==10.*" in error


def test_without_cudnn_auto_takes_the_cpu(street_model, stubs):
    skip_if_installed("cudnn")
    fewer = shutil.copytree(stubs, Path("fewer").absolute(), ignore=lambda *_: [CUDNN])
    with gpu_process(search_first(PYTHONPATH=RUNTIME, LD_LIBRARY_PATH=fewer)) as call:
        assert_on_the_cpu(call(street_model), "cuDNN")
        assert "cuDNN" in call(street_model, provider="cuda").error


@pytest.mark.parametrize("function", ["detect", "detect_without_preload"])
def test_a_converted_network_is_one_cuda_graph(cuda, street_model, function):
    result = cuda(street_model, function)
    assert (result.provider, result.cpu_operators, result.fallback) == ("cuda", [], "")
    assert result.replayed_a_graph and not result.log


@pytest.mark.parametrize(("precision", "use_tf32"), [("fp32", "0"), ("tf32", "1")])
def test_tf32_is_on_only_when_asked_for(cuda, street_model, precision, use_tf32):
    assert cuda(street_model, precision=precision).options["use_tf32"] == use_tf32


@pytest.mark.parametrize("provider", ["auto", "cuda"])
def test_an_operator_without_a_kernel_goes_to_the_cpu_alone(cuda, street_model, provider):
    model = networks.with_detour(street_model, "m.onnx", networks.cpu_only)
    result = cuda(model, provider=provider)
    assert (result.provider, result.cpu_operators) == ("cuda", ["Det"])
    assert "on the CPU: Det" in result.log and not result.replayed_a_graph


def test_what_varies_by_frame_runs_on_cuda_and_is_never_replayed(cuda, street_model):
    for result in (
        cuda(networks.with_detour(street_model, "loop.onnx", networks.loop), provider="cuda"),
        cuda(networks.ultralytics_with_nms("nms.onnx"), provider="cuda", size=[64, 64]),
    ):
        assert result.error is None
        assert (result.provider, result.replayed_a_graph) == ("cuda", False)
        assert "without a CUDA graph" in result.log


def test_a_recent_opset_stays_on_cuda(cuda, street_model):
    """At opset 22, release 1.32 has no MaxPool, and 1.23 not even Conv."""

    def pool(graph, tensor):
        return graph.op("MaxPool", tensor, kernel_shape=[1, 1])

    pooled = networks.with_detour(street_model, "m.onnx", pool)
    result = cuda(networks.in_opset(pooled, "recent.onnx", 22), provider="cuda")
    assert (result.provider, result.cpu_operators, result.replayed_a_graph) == ("cuda", [], True)


def test_convolutions_never_go_to_the_cpu_unnoticed(cuda, street_model):
    picture = Picture.from_bgr(next(drive(3, 1)).image)
    onnx.save(as_int8(open_model(street_model), [("digest", picture)]), "int8.onnx")
    assert_on_the_cpu(cuda("int8.onnx"), "QLinearConv")
    assert "int8 is for the CPU" in cuda("int8.onnx", provider="cuda").error


def test_a_failed_capture_costs_only_the_cuda_graph(cuda, street_model):
    result = cuda(street_model, variables={"STUB_FAIL": "cudaGraphInstantiate"})
    assert (result.provider, result.cpu_operators, result.replayed_a_graph) == ("cuda", [], False)
    assert "without a CUDA graph, because" in result.log and "told to fail" in result.log


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        ("cuInit", "no usable card"),
        ("cudaSetDevice", "provider cuda cannot run it"),
        ("cudaMalloc", "provider cuda cannot run it"),
        ("cudnnBackendExecute", "running Conv node"),
    ],
)
def test_a_failure_up_to_the_warm_up_moves_only_auto_to_the_cpu(
    cuda, street_model, function, cause
):
    failing = {"variables": {"STUB_FAIL": function}}
    assert_on_the_cpu(cuda(street_model, **failing), cause)
    for settings in ({"provider": "cuda"}, {"precision": "tf32"}):
        error = cuda(street_model, **failing, **settings).error
        assert error.startswith(f"ModelError: {street_model}: ") and cause in error
        assert "std::" not in error, error


def test_a_card_that_fails_later_fails_the_frame(cuda, street_model):
    assert cuda(street_model, fail_later="cudaGraphLaunch").error.startswith("FrameError")


def test_a_card_that_is_not_there_is_named(cuda, street_model):
    assert "the last card is 0" in cuda(street_model, provider="cuda", device_id=1).error


def test_tensorrt_gets_the_precision_and_a_second_try_without_capture(cuda, street_model):
    fp32, fp16 = (cuda(street_model, "tensorrt_options", precision=p) for p in ("fp32", "fp16"))
    assert (fp32.attempts[0]["trt_fp16_enable"], fp32.tf32_switch) == ("False", "0")
    assert (fp16.attempts[0]["trt_fp16_enable"], fp16.tf32_switch) == ("True", None)
    assert [each["trt_cuda_graph_enable"] for each in fp16.attempts] == ["True", "False"]


def test_an_engine_is_reused_only_for_the_same_graph_card_and_tensorrt(cuda, street_model):
    def engines(model="nms.onnx", size=(64, 64), **more):
        result = cuda(model, "tensorrt_options", size=size, **more)
        return result.attempts[0]["trt_engine_cache_path"]

    networks.ultralytics_with_nms("nms.onnx")
    folders = [
        engines(),
        engines(size=(96, 64)),
        engines(street_model, None),
        engines(precision="tf32"),
        engines(precision="fp16"),
        engines(variables={"STUB_CARD": "Another card"}),
        engines(variables={"STUB_TENSORRT": "101600"}),
    ]
    assert len(set(folders)) == len(folders) and engines(score_threshold=0.3) == folders[0]


def test_a_cache_that_cannot_be_written_is_named(cuda, street_model):
    result = cuda(street_model, "tensorrt_options", {"CPOD_CACHE": str(street_model)})
    assert "set CPOD_CACHE" in result.error


def test_gpu_check_fails_wrong_boxes_and_outlives_a_crash(stubs, root):
    """Over the stubs CUDA computes nothing, and TensorRT crashes its process."""
    flags = ["--light", "--providers", "tensorrt", "cuda", "--precisions", "fp32"]
    variables = search_first(PYTHONPATH=RUNTIME, LD_LIBRARY_PATH=stubs)
    done = gpu_check(root, variables, *flags)
    assert done.returncode == 1 and "`cuda` on **Stub card**" in done.stdout
    assert "| tensorrt | fp32 | FAILED: crashed" in done.stdout, done.stdout
    assert "| cuda | fp32 | FAILED: differs" in done.stdout, done.stdout
