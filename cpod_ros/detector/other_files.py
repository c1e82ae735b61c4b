"""Name a model file that is not ONNX, and say how to get ONNX from it."""

from pathlib import PurePath

EXPORTERS = (
    "Export it to ONNX with the tool that trained it, such as `yolo export model=FILE format=onnx` "
    "(Ultralytics) or `python export.py --weights FILE --include onnx` (YOLOv5); docs/models.md "
    "has each family's command"
)
PYTORCH = f"a PyTorch checkpoint, not ONNX. {EXPORTERS}"
SAFETENSORS = (
    "safetensors weights, not ONNX. Export the model with the tool that trained it, such as "
    "`optimum-cli export onnx --model OWNER/REPOSITORY FOLDER`; docs/models.md has each family's "
    "command"
)
DARKNET = (
    "a Darknet file, not ONNX. Use `cpod model convert CFG WEIGHTS --names FILE -o OUT.onnx`, "
    "or `cpod model get` with --cfg"
)
TENSORFLOW = f"a TensorFlow model, not ONNX. {EXPORTERS}"
TENSORRT = "a TensorRT engine, not ONNX. Use the ONNX file that it was built from, or export one"
LFS_POINTER = "a Git LFS pointer, not the ONNX file itself. Run `git lfs pull`"
UNKNOWN = f"damaged, or not an ONNX file. {EXPORTERS}"

BY_SUFFIX = {
    **dict.fromkeys([".pt", ".pth", ".ckpt", ".torchscript"], PYTORCH),
    **dict.fromkeys([".pb", ".h5", ".keras", ".tflite"], TENSORFLOW),
    **dict.fromkeys([".engine", ".plan", ".trt"], TENSORRT),
    **dict.fromkeys([".weights", ".cfg"], DARKNET),
    ".safetensors": SAFETENSORS,
}


def what_it_is(path: PurePath, data: bytes = b"") -> str | None:
    """By its name, or else by its first bytes. None if neither tells."""
    if data.startswith(b"version https://git-lfs"):
        return LFS_POINTER
    if known := BY_SUFFIX.get(path.suffix.lower()):
        return known
    if data.startswith(b"\x80\x02") or (data.startswith(b"PK") and b"data.pkl" in data[:256]):
        return PYTORCH
    return SAFETENSORS if data[4:10] == b'\0\0\0\0{"' else None
