"""Detection over many bags on Dask: each worker loads the model once, and only boxes return."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any

from cpod_ros.core.fingerprint import ModelFingerprint
from cpod_ros.dataset.detecting.observe import Attempt, FramesToRead, observe
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.providers import Runtime
from cpod_ros.support.errors import CpodError, ModelError, RecordingError, one_line

log = logging.getLogger(__name__)

FRAMES_PER_PART = 32
CONNECT_TIMEOUT_S = 15
_one_at_a_time = Lock()  # a worker may have several threads, but it has one model


class Fleet:
    def __init__(self, jobs: int, scheduler: str | None, owner: ExitStack) -> None:
        """Whatever it starts is stopped by its `owner`."""
        self._jobs, self._scheduler, self._owner = jobs, scheduler, owner
        self._client: Any = None

    def observe(
        self, parts: list[FramesToRead], detector: Detector
    ) -> Iterator[tuple[FramesToRead, list[Attempt] | RecordingError]]:
        """Each whole part's outcomes, a piece at a time, in whatever order they finish."""
        try:
            import distributed
        except ImportError as error:
            raise CpodError("--jobs and --scheduler need Dask: pip install distributed") from error
        self._client = self._client or self._connect(distributed)
        runtime = detector.runtime
        if not self._scheduler:
            threads = runtime.threads or max(len(os.sched_getaffinity(0)) // self._jobs, 1)
            runtime = Runtime(runtime.provider, runtime.device_id, runtime.precision, threads)
        model = (detector.path.resolve(), detector.fingerprint, runtime)
        variant = {"classes": detector.kept_classes, "with_context": detector.with_context}
        owners = {
            self._client.submit(_work, piece, *model, variant, pure=False): part
            for part in parts
            for piece in _pieces(part)
        }
        for future in distributed.as_completed(list(owners)):
            part = owners.pop(future)
            try:
                yield part, future.result()
            except RecordingError as error:
                yield part, error
            except CpodError as error:
                raise type(error)(f"on a worker, {error}") from error
            except Exception as error:  # a lost scheduler, or a part that kills every worker
                raise CpodError(
                    f"{part.path}: the fleet failed ({one_line(error)}); finished parts are cached"
                ) from error

    def _connect(self, distributed: Any) -> Any:
        address: Any = self._scheduler
        if not address:
            cluster = distributed.LocalCluster(
                n_workers=self._jobs, threads_per_worker=1, host="127.0.0.1", memory_limit=0,
                dashboard_address=None, silence_logs=logging.CRITICAL,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            )  # fmt: skip
            address = self._owner.enter_context(cluster)
        try:
            client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise CpodError(f"{address}: no Dask scheduler answers: {one_line(error)}") from error
        if not self._owner.enter_context(client).nthreads():
            log.warning("%s has no workers yet; waiting for one", address)
        return client


def _pieces(part: FramesToRead) -> Iterator[FramesToRead]:
    frames = iter(sorted(part.times.items(), key=lambda frame: frame[1]))
    while times := dict(islice(frames, FRAMES_PER_PART)):
        yield FramesToRead(part.path.resolve(), part.topic, times)


def _work(
    part: FramesToRead,
    model: Path,
    fingerprint: ModelFingerprint,
    runtime: Runtime,
    variant: dict[str, Any],
) -> list[Attempt]:
    with _one_at_a_time:
        return list(observe(part, _load(model, fingerprint, runtime).variant(**variant)))


@lru_cache(maxsize=1)
def _load(model: Path, fingerprint: ModelFingerprint, runtime: Runtime) -> Detector:
    detector = Detector.as_in(fingerprint, model, runtime)
    if differences := detector.fingerprint.differences(fingerprint):
        raise ModelError(f"{model}: is not the same model there ({'; '.join(differences)})")
    return detector
