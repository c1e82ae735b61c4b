"""Run a wrapped network on buffers that are bound once."""

import numpy as np
from numpy.typing import NDArray

from cpod_ros.boxes import Pixels
from cpod_ros.detector.model import CANDIDATES, FRAME, PROBE
from cpod_ros.detector.providers import Runtime, import_runtime, open_session
from cpod_ros.errors import FrameError, one_line

DEVICES = {"cpu": "cpu", "cuda": "cuda", "tensorrt": "cuda", "webgpu": "webgpu"}


class Session:
    """Fixed addresses spare an allocation a frame, and CUDA graphs need them."""

    def __init__(self, graph: bytes, sha256: str, runtime: Runtime) -> None:
        self._session, self.provider = open_session(graph, sha256, runtime)
        self._binding = self._session.io_binding()
        values = {}
        for tensor in (*self._session.get_inputs(), *self._session.get_outputs()):
            kind = np.uint8 if tensor.name == FRAME else np.float32
            values[tensor.name] = import_runtime().OrtValue.ortvalue_from_shape_and_type(
                tensor.shape, kind, DEVICES[self.provider], runtime.device_id
            )
        self._frame, self._candidates, self._probe = (values[n] for n in (FRAME, CANDIDATES, PROBE))
        self._binding.bind_ortvalue_input(FRAME, self._frame)
        self._binding.bind_ortvalue_output(CANDIDATES, self._candidates)
        self._binding.bind_ortvalue_output(PROBE, self._probe)

    def execute(self, pixels: Pixels) -> None:
        try:
            self._frame.update_inplace(pixels[None])
            self._session.run_with_iobinding(self._binding)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise FrameError(f"inference failed: {one_line(error)}") from error

    def run(self, pixels: Pixels) -> NDArray[np.float32]:
        """The candidates, valid until the next run."""
        self.execute(pixels)
        candidates: NDArray[np.float32] = self._candidates.numpy()
        if not np.isfinite(self._probe.numpy().item() + candidates.sum()):
            raise FrameError("the network returned NaN or infinity")
        return candidates
