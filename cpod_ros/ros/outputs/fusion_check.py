"""Say so when the Autoware fusion that takes our regions is set to delete lidar clusters."""

from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters

from cpod_ros.ros.transport.publishers import Publishers

CHECK_S = 1.0


class FusionCheck:
    """Asks each fusion node once for `remove_unknown`, which it reads only at its start."""

    def __init__(self, publishers: Publishers, topic: str) -> None:
        self._publishers, self._topic = publishers, topic
        self._clients: dict[str, Any] = {}  # by node
        self._asked: set[bytes] = set()  # by subscription, so that a restarted node is asked again
        publishers.every(CHECK_S, self._ask)

    def _ask(self) -> None:
        for reader in self._publishers.node.get_subscriptions_info_by_topic(self._topic):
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
                reply.add_done_callback(partial(self._report, name))

    def _report(self, name: str, reply: Any) -> None:
        if reply.result() and any(value.bool_value for value in reply.result().values):
            self._publishers.node.get_logger().error(
                f"{name} deletes each lidar cluster that gets no region: a missed object, a class "
                "without margins, and all in view of a dropped or refused frame. "
                "Restart it with remove_unknown: false"
            )
