"""Start a wrapped network in the fastest way that works, and run it on bound buffers."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cpod_ros.core.boxes import Pixels
from cpod_ros.detector.model import CANDIDATES, FRAME, PROBE
from cpod_ros.detector.operators import Operator, in_cuda_opset, on_cpu, read_profile, why_unfit
from cpod_ros.detector.providers import (
    Runtime,
    cause_of,
    find_gpu,
    first_choice,
    import_runtime,
    open_session,
)
from cpod_ros.support.errors import FrameError, ModelError

DEVICES = {"cpu": "cpu", "cuda": "cuda", "tensorrt": "cuda", "webgpu": "webgpu"}
RUNS_TO_CAPTURE = 3  # a CUDA graph is recorded once the first runs have allocated their memory


class Session:
    """Fixed addresses spare an allocation a frame, and CUDA graphs need them."""

    def __init__(
        self, graph: bytes, provider: str, runtime: Runtime, profile: Path | None = None
    ) -> None:
        self.provider = provider
        self._session = open_session(graph, provider, runtime, profile)
        self._binding = self._session.io_binding()
        values = {}
        for tensor in (*self._session.get_inputs(), *self._session.get_outputs()):
            kind = np.uint8 if tensor.name == FRAME else np.float32
            values[tensor.name] = import_runtime().OrtValue.ortvalue_from_shape_and_type(
                tensor.shape, kind, DEVICES[provider], runtime.device_id
            )
        self._frame, self._candidates, self._probe = (values[n] for n in (FRAME, CANDIDATES, PROBE))
        self._binding.bind_ortvalue_input(FRAME, self._frame)
        self._binding.bind_ortvalue_output(CANDIDATES, self._candidates)
        self._binding.bind_ortvalue_output(PROBE, self._probe)

    def warm_up(self) -> None:
        grey = np.full(self._frame.shape()[1:], 128, np.uint8)
        for _ in range(RUNS_TO_CAPTURE if DEVICES[self.provider] == "cuda" else 1):
            self._execute(grey)

    def run(self, pixels: Pixels) -> NDArray[np.float32]:
        """The candidates, valid until the next run."""
        candidates, probe = self._execute(pixels)
        if not np.isfinite(probe + candidates.sum()):
            raise FrameError("the network returned NaN or infinity")
        return candidates

    def end_profile(self) -> list[Operator]:
        return read_profile(Path(self._session.end_profiling()))

    def _execute(self, pixels: Pixels) -> tuple[NDArray[np.float32], float]:
        try:
            self._frame.update_inplace(pixels[None])
            self._session.run_with_iobinding(self._binding)
            # A GPU may report its failure only now, as the results are fetched.
            return self._candidates.numpy(), self._probe.numpy().item()
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise FrameError(f"inference failed: {cause_of(error)}") from error


@dataclass(frozen=True)
class Started:
    session: Session
    cpu_operators: tuple[str, ...] = ()  # those that a GPU provider leaves to the CPU
    fallback: str = ""  # what was given up and why, if anything


def start(graph: bytes, runtime: Runtime, capturable: bool) -> Started:
    """The first that works: all on the GPU, most of it there, or for `auto` in fp32 the CPU."""
    provider, fallback = first_choice(runtime), ""
    if provider != "cpu":
        may_take_cpu = runtime.provider == "auto" and runtime.precision == "fp32"
        try:
            return _on_gpu(graph, provider, runtime, capturable, by_name=not may_take_cpu)
        except ModelError as error:
            if not may_take_cpu:
                raise
            fallback = f"Running on the CPU, because {cause_of(error)}"
    try:
        return Started(Session(graph, "cpu", runtime), fallback=fallback)
    except Exception as error:
        raise _cannot_run("cpu", cause_of(error)) from error


def _on_gpu(
    graph: bytes, provider: str, runtime: Runtime, capturable: bool, by_name: bool
) -> Started:
    """Each attempt ends with real runs: a missing cuDNN or a full card shows no sooner."""
    find_gpu(provider, runtime.device_id)
    older = in_cuda_opset(graph) if provider == "cuda" else None
    forms = [graph, older] if older else [graph]
    cause = "the network's steps or sizes vary from frame to frame"
    for form in forms if capturable else ():
        try:
            return Started(_warmed_up(Session(form, provider, runtime)))
        except Exception as error:
            cause = cause_of(error)
    obstacle = cause
    for form in reversed(forms):  # the older opset leaves fewer operators to the CPU
        try:
            return _shared_with_cpu(form, provider, runtime, by_name, obstacle)
        except Exception as error:
            cause = cause_of(error)
    raise _cannot_run(provider, cause)


def _shared_with_cpu(
    graph: bytes, provider: str, runtime: Runtime, by_name: bool, obstacle: str
) -> Started:
    with tempfile.TemporaryDirectory() as folder:
        session = _warmed_up(Session(graph, provider, runtime, Path(folder)))
        operators = session.end_profile()
    if cause := why_unfit(operators, provider, by_name):
        raise ModelError(cause)
    cpu_operators, has_graphs = on_cpu(operators), DEVICES[provider] == "cuda"
    running = f"Running on provider {provider}" + " without a CUDA graph" * has_graphs
    if cpu_operators:
        listed = ", ".join(cpu_operators)
        return Started(session, cpu_operators, f"{running}; these are on the CPU: {listed}")
    return Started(session, fallback=f"{running}, because {obstacle}" if has_graphs else "")


def _warmed_up(session: Session) -> Session:
    session.warm_up()
    return session


def _cannot_run(provider: str, cause: str) -> ModelError:
    return ModelError(f"provider {provider} cannot run it: {cause}")
