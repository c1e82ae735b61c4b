"""One thread that always takes a camera's newest frame, and takes the cameras in turn."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")


class Lane(Protocol[T]):
    """A camera. It has two input buffers, so one can be filled while the other is in use."""

    def prepare(self, frame: T, buffer: int) -> None: ...
    def process(self, frame: T, buffer: int) -> None: ...


@dataclass
class Job(Generic[T]):
    frame: T
    buffer: int
    prepared: threading.Event | None = None  # set if the receiving thread prepares it


@dataclass
class Slot(Generic[T]):
    job: Job[T] | None = None
    buffer_in_use: int = 0
    last_arrival: float = -math.inf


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

    def submit(self, lane: Lane[T], frame: T) -> bool:
        """Whether this frame displaced a waiting one. Call from one thread only."""
        now = time.monotonic()
        with self._changed:
            slot = self._slots.setdefault(lane, Slot())
            displaced, period = slot.job is not None, now - slot.last_arrival
            slot.job = job = Job(frame, 1 - slot.buffer_in_use)
            slot.last_arrival = now
            # Decode beside the running inference, unless a newer frame will come before it ends.
            if self._busy_until is not None and self._busy_until - now < period:
                job.prepared = threading.Event()
            self._changed.notify()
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
            self._changed.notify()
        if self._thread:
            self._thread.join()

    def _work(self) -> bool:
        with self._changed:
            self._busy_until = None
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
