"""A thread that serves one subscription. This file alone uses rclpy's private API.

rclpy's executor gathers every service and timer of the node again for each message, which
costs more than margins do, and it copies a frame out of DDS even if a newer one will replace it.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation

WAKE_NS = 50_000_000  # to notice `stop`


@dataclass(frozen=True)
class Delivery:
    data: bytes
    kind: Any
    arrival: float  # on the steady clock
    # Messages before this one that were lost or replaced. None where nothing numbers them.
    skipped: int | None
    is_overtaken: bool = False  # a newer one comes right behind it


class NotForTheExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Receiver:
    """`linger` may block while a message waits, so that DDS can replace it with a newer one."""

    def __init__(
        self,
        context: Any,
        subscription: Any,
        deliver: Callable[[Delivery], None],
        linger: Callable[[], None],
    ) -> None:
        self._context, self._subscription = context, subscription
        self._deliver, self._linger = deliver, linger
        self.has_one_publisher = True
        self._number: int | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="receiver", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._thread.join()

    def _run(self) -> None:
        handle, kind = self._subscription.handle, self._subscription.msg_type
        with self._context.handle, handle:
            waiting = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, self._context.handle)
            while not self._stopping:
                waiting.clear_entities()
                index = waiting.add_subscription(handle)
                waiting.wait(WAKE_NS)
                if not waiting.is_ready("subscription", index):
                    continue
                # Only by one publisher's numbering can the replaced messages be counted.
                if self._number is not None and self.has_one_publisher:
                    self._linger()
                taking = iter(lambda: handle.take_message(kind, True), None)
                taken = list(islice(taking, self._subscription.qos_profile.depth))
                for place, (data, info) in enumerate(taken, 1):
                    self._deliver(self._delivery(kind, data, info, place < len(taken)))
            waiting.destroy_when_not_in_use()

    def _delivery(
        self, kind: Any, data: bytes, info: dict[str, Any], is_overtaken: bool
    ) -> Delivery:
        """Not every middleware says when a message came, or numbers them."""
        waited = time.time() - info.get("received_timestamp", 0) / 1e9
        last, self._number = self._number, info.get("publication_sequence_number")
        skipped = None
        if self._number and self.has_one_publisher:
            skipped = max(self._number - last - 1, 0) if last else 0
        arrival = time.monotonic() - (waited if 0 < waited < 60 else 0)
        return Delivery(data, kind, arrival, skipped, is_overtaken)
