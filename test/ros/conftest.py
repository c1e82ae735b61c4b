"""Real nodes in their own processes, and a peer that talks to them over DDS on loopback."""

import subprocess
import sys
from itertools import count

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from cpod_ros.messages import cdr
from cpod_ros.ros.availability import child_environment
from cpod_ros.ros.tools.player import ros_node, spin_until
from cpod_ros.ros.transport.publishers import LATCHED

NAMESPACES = (f"/test_{number}" for number in count())
PATIENCE_S = 60


def pytest_collection_modifyitems(items):
    for item in items:
        if "peer" in item.fixturenames and "shared" not in item.fixturenames:
            item.add_marker(pytest.mark.node)


class Peer:
    def __init__(self, node, executor, folder):
        self.node, self.executor, self.folder = node, executor, folder
        self.namespace, self.processes, self._stamps = next(NAMESPACES), [], count(10**9, 10**8)

    def start(
        self, program="safety_node", remap=(), namespace=None, before="", words=(), **parameters
    ):
        self.namespace = self.namespace if namespace is None else namespace
        self.name = f"{self.namespace}/{program}"
        command = [
            sys.executable,
            "-c",
            f"{before}\nfrom cpod_ros.ros.{program} import main; main()",
            "--ros-args",
            *words,
        ]
        command += [
            part for rule in (f"__ns:={self.namespace or '/'}", *remap) for part in ("-r", rule)
        ]
        command += [part for key, value in parameters.items() for part in ("-p", f"{key}:={value}")]
        self.log = self.folder / f"node_{len(self.processes)}.log"
        with self.log.open("w") as file:
            self.processes.append(
                subprocess.Popen(command, env=child_environment(), stdout=file, stderr=file)
            )
        return self.processes[-1]

    def wait(self, condition):
        assert spin_until(self.executor, condition, PATIENCE_S), self.log.read_text()

    def pause(self, seconds):
        spin_until(self.executor, lambda: False, seconds)

    def listen(self, topic="safety_boxes", kind=Detection2DArray, qos=100):
        """The list that messages will arrive in."""
        messages, topic = [], topic if topic.startswith("/") else f"{self.name}/{topic}"
        self.node.create_subscription(kind, topic, messages.append, qos)
        self.wait(lambda: self.node.count_publishers(topic))
        self.pause(0.2)
        return messages

    def states(self, prefix=""):
        return self.listen(f"{prefix}promise", DiagnosticStatus, LATCHED)

    def publisher(self, topic="image", kind=Image, reliable=True):
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        topic = topic if topic.startswith("/") else f"{self.namespace}/{topic}"
        publisher = self.node.create_publisher(
            kind, topic, QoSProfile(depth=10, reliability=policy)
        )
        self.wait(publisher.get_subscription_count)
        self.pause(0.3)
        return publisher

    def send(self, publisher, image, stamp=None):
        header = cdr.Header(next(self._stamps) if stamp is None else stamp, "front_camera")
        publisher.publish(cdr.write_image(header, image))
        return header

    def ask(self, publisher, image, answers, stamp=None):
        before = len(answers)
        self.send(publisher, image, stamp)
        self.wait(lambda: len(answers) > before)
        return answers[-1]

    def topics(self, publishes=(), subscribes=()):
        """The types of the node's publishers and subscriptions, by topic.

        Which node owns an endpoint becomes known apart from the endpoint, and piece by piece.
        So this waits for the node's name, and for the topics that are expected.
        """
        graph, (namespace, _, program) = self.node, self.name.rpartition("/")
        lookups = (
            graph.get_publisher_names_and_types_by_node,
            graph.get_subscriber_names_and_types_by_node,
        )

        def found():
            return [
                {topic.removeprefix(namespace): kinds[0] for topic, kinds in sorted(listed)}
                for listed in (lookup(program, namespace) for lookup in lookups)
            ]

        self.wait(lambda: (program, namespace) in graph.get_node_names_and_namespaces())
        self.wait(lambda: {*publishes} <= found()[0].keys() and {*subscribes} <= found()[1].keys())
        return found()

    def call(self, service, kind, request):
        client = self.node.create_client(kind, f"{self.name}/{service}")
        self.wait(client.service_is_ready)
        answer = client.call_async(request)
        self.wait(answer.done)
        return answer.result()

    def set(self, **values):
        parameters = [
            Parameter(key, value=value).to_parameter_msg() for key, value in values.items()
        ]
        request = SetParametersAtomically.Request(parameters=parameters)
        return self.call("set_parameters_atomically", SetParametersAtomically, request).result

    def diagnostics(self):
        """The node's next status from now on, as a dictionary."""
        self.pause(0.15)
        messages = self.listen("/diagnostics", DiagnosticArray)

        def own():
            return [
                s for message in messages for s in message.status if s.name.startswith(self.name)
            ]

        self.wait(own)
        status = own()[-1]
        return {"level": status.level[0], "message": status.message} | {
            v.key: v.value for v in status.values
        }


@pytest.fixture
def peer(tmp_path):
    with ros_node("peer") as (node, executor):
        peer = Peer(node, executor, tmp_path)
        yield peer
        for process in peer.processes:
            process.terminate()
        codes = [process.wait(PATIENCE_S) for process in peer.processes]
    assert set(codes) <= {0, 2}
    assert not any("Traceback" in log.read_text() for log in tmp_path.glob("node_*.log"))
