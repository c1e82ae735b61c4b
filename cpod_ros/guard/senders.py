"""Whether several live publishers share a topic.

Counting them is not enough: DDS lists a killed node's publisher for many seconds more.
"""

import math

REMEMBERED_S = 2.0  # after a change of sender; a restart locks the vehicle for so long at most


class Senders:
    def __init__(self) -> None:
        self._name, self._number, self._changed_at = "", 0, -math.inf

    def hear(self, now: float, name: str, number: int) -> None:
        """`name` is what the sender calls itself, and `number` its count of messages, if known."""
        has_heard_one = bool(self._name or self._number)
        if has_heard_one and (name != self._name or 0 < number <= self._number):
            self._changed_at = now
        self._name, self._number = name, number

    def are_several(self, now: float, listed: int) -> bool:
        """All `listed` publishers are taken for alive, unless the messages show otherwise."""
        can_tell_apart = bool(self._name or self._number)
        return listed > 1 and (not can_tell_apart or now - self._changed_at < REMEMBERED_S)
