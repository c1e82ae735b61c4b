"""Check each installed GPU provider against the CPU, time it, and print a Markdown table.

Needs no outside data. Exits with 1 if a check fails, and with 2 if there is no GPU to check.
"""

import argparse
import json
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, get_args

import numpy as np
import onnx

from cpod_ros.core.classes import COCO
from cpod_ros.core.fingerprint import Precision
from cpod_ros.demo.constants import CFG, CLASSES, INPUT_SIZE, WEIGHTS
from cpod_ros.detector.convert import darknet
from cpod_ros.detector.model import open_model
from cpod_ros.detector.optimize.cheaper import as_fp16
from cpod_ros.detector.providers import import_runtime

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # it is run as a script

from bench.helpers.gpu_trial import TrialFailed, isolated, measure, probe
from support.seeded_weights import write_seeded_weights
from support.yolo_shapes import cfg_text

TORCH = Path(__file__).parent / "helpers" / "torch_network.py"
NETWORKS = ("demo", "yolov3-tiny", "yolov3")
FP16_MODEL = "fp16 model"  # from `cpod model optimize`, where the others are `--precision`
PRECISIONS = {
    "cuda": ("fp32", "tf32", FP16_MODEL),
    "tensorrt": ("fp32", "tf32", "fp16"),
    "webgpu": ("fp32", FP16_MODEL),
}
# For a side as a share of its box's size, and for a score. TF32 and fp16 keep 10 bits of 23.
EXACT, ROUNDED = 2e-4, 0.05
COMPARED = 50  # of a frame's candidates; seeded weights give no box above a threshold
CPU_FRAMES = 10
STAGES = ("decode", "letterbox", "network", "select", "serialize", "total")
HEADINGS = ("Network", "Provider", "Precision", "Check", "Box, px", "Score", *STAGES)


@dataclass
class Row:
    network: str
    provider: str
    precision: str
    failure: str = ""
    differences: tuple[str, str] = ("", "")
    stages: dict[str, dict[str, float]] = field(default_factory=dict)

    def cells(self) -> list[str]:
        times = (self.stages.get(stage) for stage in STAGES)
        return [
            self.network,
            self.provider,
            self.precision,
            f"FAILED: {self.failure}" if self.failure else "ok",
            *self.differences,
            *(f"{t['p50_ms']:.2f} / {t['p99_ms']:.2f}" if t else "" for t in times),
        ]


def table_line(cells: Any) -> str:
    return "| " + " | ".join(cell.replace("|", "/") for cell in cells) + " |"


def write_network(name: str, folder: Path, size: tuple[int, int]) -> Path:
    path, cfg = folder / f"{name}.onnx", folder / f"{name}.cfg"
    if name == "demo":
        network = darknet.convert(CFG, WEIGHTS, CLASSES, INPUT_SIZE)
    else:
        cfg.write_text(cfg_text(name))
        weights = write_seeded_weights(cfg, folder / f"{name}.weights")
        network = darknet.convert(cfg, weights, COCO, size)
    onnx.save(network, path)
    return path


def largest_differences(expected: Any, found: Any) -> tuple[float, float, float]:
    """In pixels, as a share of the box, and in score, between frames' candidates.

    Each side's best are looked for among all of the other's, since near ties change places.
    """
    worst = []
    for one, other in zip(np.array(expected), np.array(found), strict=True):
        for best, every in ((one[:COMPARED], other), (other[:COMPARED], one)):
            gaps = np.abs(best[:, None, :4] - every[:, :4]).max(axis=2)
            is_sure = best[:, None, 4] > 0.5  # below that, two classes may tie
            gaps[is_sure & (best[:, None, 5] != every[:, 5])] = np.inf
            pixels, sizes = gaps.min(axis=1), (best[:, 2:4] - best[:, :2]).max(axis=1)
            scores = np.abs(best[:, 4] - every[gaps.argmin(axis=1), 4])
            worst.append([pixels.max(), (pixels / sizes.clip(1)).max(), scores.max()])
    return tuple(np.max(worst, axis=0).tolist())


def judge(row: Row, result: dict[str, Any], reference: dict[str, Any]) -> None:
    pixels, share, score = largest_differences(reference["candidates"], result["candidates"])
    row.stages, row.differences = result["stages"], (f"{pixels:.2g}", f"{score:.2g}")
    limit = EXACT if row.precision == "fp32" else ROUNDED
    if result["provider"] != row.provider:
        row.failure = f"ran on {result['provider']}"
    elif np.isinf(share):
        row.failure = "differs in the class of a box"
    elif not (share <= limit and score <= limit):
        row.failure = f"differs by {max(share, score):.2%}, and {limit:.2%} is allowed"
    elif result["fallback"]:
        row.failure = result["fallback"]


def provider_rows(model: Path, providers: list[str], flags: Any) -> Iterator[Row]:
    def trial(provider: str, precision: str = "fp32", frames: int = flags.frames) -> Any:
        task = {"model": model, "provider": provider, "precision": precision}
        task |= {"pictures": flags.pictures, "frames": frames}
        if precision == FP16_MODEL:
            halved = model.with_suffix(".fp16.onnx")
            onnx.save(as_fp16(open_model(model)), halved)
            task |= {"model": halved, "precision": "fp32"}
        if provider in ("cuda", "tensorrt"):
            task["device_id"] = flags.device_id
        return isolated(measure, flags.timeout, **task)

    try:
        reference = trial("cpu", frames=min(flags.frames, CPU_FRAMES))
    except TrialFailed as error:
        yield Row(model.stem, "cpu", "fp32", str(error))
        return
    yield Row(model.stem, "cpu", "fp32", stages=reference["stages"])
    for provider in providers:
        for precision in PRECISIONS[provider]:
            if precision.split()[0] not in flags.precisions:
                continue
            row = Row(model.stem, provider, precision)
            try:
                judge(row, trial(provider, precision), reference)
            except TrialFailed as error:
                row.failure = str(error)
            yield row


def torch_rows(model: Path, flags: Any) -> Iterator[Row]:
    session = import_runtime().InferenceSession(model, providers=["CPUExecutionProvider"])
    (image,), sample = session.get_inputs(), model.with_suffix(".npz")
    pixels = np.random.default_rng(0).integers(0, 256, (*image.shape[2:], 3), np.uint8)
    heads = session.run(None, {image.name: pixels.transpose(2, 0, 1)[None] / np.float32(255)})
    np.savez(sample, pixels=pixels, heads=np.concatenate([head.ravel() for head in heads]))
    task = {"model": model, "sample": sample, "frames": flags.frames, "device_id": flags.device_id}
    command = [flags.torch_python or sys.executable, TORCH, json.dumps(task, default=str)]
    try:
        printed = subprocess.check_output(command, text=True, timeout=flags.timeout)
    except (OSError, subprocess.SubprocessError) as error:
        print(error, file=sys.stderr)
        yield Row(model.stem, "PyTorch", "", "did not finish; see the error output")
        return
    for each in json.loads(printed.splitlines()[-1]):
        is_same = each["error"] <= (EXACT if each["precision"] == "fp32" else ROUNDED)
        failure = "" if is_same else f"its heads differ by {each['error']:.2%}"
        stages = {"network": each["network"]}
        yield Row(model.stem, each["name"], each["precision"], failure, stages=stages)


def read_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--providers", nargs="+", choices=PRECISIONS, default=list(PRECISIONS))
    precisions = get_args(Precision)
    parser.add_argument("--precisions", nargs="+", choices=precisions, default=precisions)
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=NETWORKS)
    parser.add_argument("--size", type=int, nargs=2, default=(640, 352), help="the YOLOs' input")
    parser.add_argument("--device-id", type=int, default=0, help="which NVIDIA card")
    parser.add_argument("--frames", type=int, default=200, help="timed, for each row")
    parser.add_argument("--pictures", type=int, default=8, help="compared with the CPU")
    parser.add_argument("--timeout", type=float, default=1800, help="seconds for each row")
    parser.add_argument("--torch-python", default="", help="of another venv, with torch and onnx")
    parser.add_argument("--light", action="store_true", help="the demo's network, on two frames")
    flags = parser.parse_args()
    if flags.light:
        flags.networks, flags.frames, flags.pictures = ["demo"], 2, 2
    if min(flags.frames, flags.pictures) < 1:
        parser.error("--frames and --pictures must be at least 1")
    return flags


def check(flags: Any, say: Callable[[str], None]) -> int:
    providers, failures = [], 0
    say(f"ONNX Runtime {import_runtime().__version__} on {platform.machine()}.\n")
    for provider in flags.providers:
        try:
            found = isolated(probe, flags.timeout, provider=provider, device_id=flags.device_id)
        except TrialFailed as error:
            say(f"- `{provider}` FAILED: {error}")
            failures += 1
            continue
        if "card" in found:
            say(f"- `{provider}` on **{found['card']}**")
            providers.append(provider)
        else:
            say(f"- `{provider}` did not run: {found['absent']}")
    if not providers:
        say("\nNo GPU can be used here, so nothing was checked.")
        return 1 if failures else 2
    has_torch = bool(flags.torch_python or find_spec("torch"))
    if not has_torch:
        say("- PyTorch did not run: install it, or give --torch-python")
    say(
        f"\nThe largest differences from the CPU in fp32 on {flags.pictures} pictures, and p50 / "
        f"p99 in ms of {flags.frames} raw 720p frames (at most {CPU_FRAMES} for `cpu`). "
        f"The YOLOs' input is {flags.size[0]}x{flags.size[1]}.\n"
    )
    say(table_line(HEADINGS))
    say(table_line(["---"] * len(HEADINGS)))
    for name in flags.networks:
        with tempfile.TemporaryDirectory() as folder:
            model = write_network(name, Path(folder), tuple(flags.size))
            peers = torch_rows(model, flags) if has_torch else ()
            for rows in (provider_rows(model, providers, flags), peers):
                for row in rows:
                    say(table_line(row.cells()))
                    failures += bool(row.failure)
    say(f"\nFailed checks: {failures}." if failures else "\nEvery check passed.")
    return int(failures > 0)


def main() -> int:
    """Lines show as they come, among the libraries' warnings, and in one piece at the end."""
    flags, report = read_flags(), []

    def say(line: str) -> None:
        report.append(line)
        print(f"... {line.strip()}", file=sys.stderr, flush=True)

    try:
        return check(flags, say)
    finally:
        print("", *report, sep="\n")


if __name__ == "__main__":
    sys.exit(main())
