import numpy as np
import pytest

from bench.gpu_check import Row, judge
from cpod_ros.detector.convert.darknet_cfg import read_cfg
from support.gpu_process import gpu_check, software_vulkan
from support.yolo_shapes import cfg_text

CAR, PERSON = [10, 10, 110, 60, 0.9, 1, 0.9], [200, 20, 230, 90, 0.8, 0, 0.8]


def failure(rows, precision="fp32", **changed):
    row, result = Row("demo", "cuda", precision), {"provider": "cuda", "fallback": "", "stages": {}}
    judge(row, result | {"candidates": [rows]} | changed, {"candidates": [[CAR, PERSON]]})
    return row.failure


def test_only_the_same_boxes_from_the_right_provider_pass():
    moved = np.add(CAR, [1, 0, 0, 0, 0, 0, 0]).tolist()
    assert not failure([PERSON, CAR]) and not failure([moved, PERSON], "fp16")
    assert "differs by 1.01%" in failure([moved, PERSON])
    assert failure([CAR], "fp16") and failure([CAR, PERSON, [0, 0, 9, 9, 0.9, 0, 0.9]], "fp16")
    assert failure([[*CAR[:5], 0, 0.9], PERSON], "fp16")  # another class
    assert failure([[*CAR[:4], 0.6, 1, 0.9], PERSON], "fp16")  # another score
    assert failure([CAR, PERSON], provider="cpu") == "ran on cpu"
    assert failure([CAR, PERSON], fallback="Det is on the CPU")


@pytest.mark.parametrize("name", ["yolov3-tiny", "yolov3"])
def test_the_generated_layers_are_the_authors(shared, tmp_path, name):
    def layers(cfg):
        shape = ("filters", "size", "layers", "from", "mask", "anchors", "batch_normalize")
        return [
            (each.kind, each.integer("stride", 1), [each.options.get(key) for key in shape])
            for each in read_cfg(cfg)[1:]
        ]

    (tmp_path / "made.cfg").write_text(cfg_text(name))
    assert layers(tmp_path / "made.cfg") == layers(shared / "models" / "darknet" / f"{name}.cfg")


@pytest.mark.slow
def test_the_light_check_passes_on_webgpu(root):
    done = gpu_check(root, software_vulkan(), "--light", "--providers", "webgpu")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "llvmpipe" in done.stdout and "in software" in done.stdout
    for precision in ("fp32", "fp16 model"):
        assert f"| demo | webgpu | {precision} | ok |" in done.stdout


@pytest.mark.slow
def test_no_gpu_is_said_plainly_and_is_no_pass(root):
    done = gpu_check(root, {"CUDA_VISIBLE_DEVICES": ""}, "--light", "--providers", "cuda")
    assert done.returncode == 2 and "No GPU can be used here" in done.stdout
