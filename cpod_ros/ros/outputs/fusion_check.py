"""Withdraw the promise while a fusion that takes our regions is set to delete lidar clusters.

The regions still go out: without them, such a fusion would delete every cluster.
"""

from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters

from cpod_ros.monitors.promise_state import Reason
from cpod_ros.ros.transport.publishers import Publishers
from cpod_ros.support.text import printable

CHECK_S = 1.0


class FusionCheck:
    """Asks each fusion node once for `remove_unknown`, which it reads only at its start."""

    def __init__(self, publishers: Publishers, topic: str) -> None:
        self._publishers, self._topic = publishers, topic
        self._clients: dict[str, Any] = {}  # by node
        self._asked: set[bytes] = set()  # by subscription, so that a restarted node is asked again
        self._deleting: dict[bytes, Reason] = {}
        self.objections: list[Reason] = []
        publishers.every(CHECK_S, self._ask)

    def _ask(self) -> None:
        readers = self._publishers.node.get_subscriptions_info_by_topic(self._topic)
        present = {bytes(reader.endpoint_gid) for reader in readers}
        self.objections = [reason for gid, reason in self._deleting.items() if gid in present]
        for reader in readers:
            if "fusion" not in reader.node_name or bytes(reader.endpoint_gid) in self._asked:
                continue
            name = f"{reader.node_namespace.rstrip('/')}/{reader.node_name}"
            if name not in self._clients:
                service = f"{name}/get_parameters"
                self._clients[name] = self._publishers.add_client(GetParameters, service)
            if self._clients[name].service_is_ready():
                self._asked.add(bytes(reader.endpoint_gid))
                reply = self._clients[name].call_async(
                    GetParameters.Request(names=["remove_unknown"])
                )
                reply.add_done_callback(partial(self._on_reply, name, bytes(reader.endpoint_gid)))

    def _on_reply(self, name: str, subscription: bytes, reply: Any) -> None:
        if reply.result() and any(value.bool_value for value in reply.result().values):
            text = (
                f"{printable(name)} deletes each lidar cluster that gets no region; "
                "restart it with remove_unknown: false"
            )
            self._deleting[subscription] = Reason("unsafe_fusion", text)
            self.objections = [*self.objections, self._deleting[subscription]]
