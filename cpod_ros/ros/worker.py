"""One thread that always takes a camera's newest frame, and takes the cameras in turn."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")
T_contra = TypeVar("T_contra", contravariant=True)
LEAD_S = 0.008  # enough to take and decode a frame
MAX_LINGER_S = 0.1


class Lane(Protocol[T_contra]):
    """A camera. It has two input buffers, so one can be filled while the other is in use."""

    def prepare(self, frame: T_contra, buffer: int) -> None: ...
    def process(self, frame: T_contra, buffer: int) -> None: ...


@dataclass
class Job(Generic[T]):
    frame: T
    buffer: int
    prepared: threading.Event | None = None  # set if the receiving thread prepares it


@dataclass
class Slot(Generic[T]):
    job: Job[T] | None = None
    buffer_in_use: int = 0


@dataclass
class Worker(Generic[T]):
    """A lane's `prepare` and `process` must not raise."""

    _slots: dict[Lane[T], Slot[T]] = field(default_factory=dict)
    _changed: threading.Condition = field(default_factory=threading.Condition)
    _thread: threading.Thread | None = None
    _stopping: bool = False
    _busy_until: float | None = None  # an estimate
    _duration: float = 0.0

    def start(self, warm_up: Callable[[], None]) -> None:
        """Returns once `warm_up` has run on the worker's thread, and raises what it raised."""
        done, errors = threading.Event(), []

        def run() -> None:
            try:
                warm_up()
            except Exception as error:
                errors.append(error)
            done.set()
            while not errors and self._work():
                pass

        self._thread = threading.Thread(target=run, name="inference", daemon=True)
        self._thread.start()
        done.wait()
        if errors:
            raise errors[0]

    def linger(self) -> None:
        """Blocks until the inference is nearly done: a frame taken sooner would go stale."""
        with self._changed:
            if self._busy_until is not None:
                left = min(self._busy_until - time.monotonic() - LEAD_S, MAX_LINGER_S)
                self._changed.wait_for(lambda: self._busy_until is None, left)

    def submit(self, lane: Lane[T], frame: T) -> bool:
        """Whether this frame displaced a waiting one. Call from one thread a lane."""
        with self._changed:
            slot = self._slots.setdefault(lane, Slot())
            displaced = slot.job is not None
            slot.job = job = Job(frame, 1 - slot.buffer_in_use)
            if self._busy_until is not None and self._busy_until - time.monotonic() < 2 * LEAD_S:
                job.prepared = threading.Event()  # beside the end of the running inference
            self._changed.notify_all()
        if job.prepared:
            lane.prepare(frame, job.buffer)
            job.prepared.set()
        return displaced

    def forget(self, lane: Lane[T]) -> None:
        with self._changed:
            if lane in self._slots:
                self._slots[lane].job = None

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        if self._thread:
            self._thread.join()

    def _work(self) -> bool:
        with self._changed:
            self._busy_until = None
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: self._stopping or any(s.job for s in self._slots.values())
            )
            if self._stopping:
                return False
            lane, job = next((lane, slot.job) for lane, slot in self._slots.items() if slot.job)
            slot = self._slots[lane] = self._slots.pop(lane)  # to the back of the line
            slot.job, slot.buffer_in_use = None, job.buffer
            started = time.monotonic()
            self._busy_until = started + self._duration
        if job.prepared:
            job.prepared.wait()
        else:
            lane.prepare(job.frame, job.buffer)
        lane.process(job.frame, job.buffer)
        self._duration += 0.3 * (time.monotonic() - started - self._duration)
        return True
