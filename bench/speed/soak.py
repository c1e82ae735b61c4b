"""safety_node under corrupt frames, camera restarts, time jumps and switches of its margins."""

import argparse
import time
from collections import Counter
from typing import Any

import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from bench.helpers import common
from bench.helpers.rig import open_rig
from cpod_ros.conformal.options import Options
from cpod_ros.demo.recording import write_model
from cpod_ros.detector.detector import Detector
from cpod_ros.images.encodings import decode
from cpod_ros.images.media import as_raw
from cpod_ros.messages import cdr
from cpod_ros.ros.tools.player import spin_until
from cpod_ros.step.from_images import ImagePipeline
from cpod_ros.workflows.calibrate import calibrate
from cpod_ros.workflows.timing import resident_mb
from support.crowded_street import drive, record_drive

RATE = 20


class Soak:
    """A result must be that of margins that were in force between its frame's sending and now."""

    def __init__(self, rig: Any) -> None:
        self.rig, self.rng, self.counts = rig, np.random.default_rng(0), Counter[str]()
        self.model = write_model(common.WORK / "street.onnx")
        detector = Detector(self.model)
        bags = [record_drive(common.WORK / "soak" / f"{seed}", seed, 4) for seed in range(30)]
        self.images = [as_raw(next(drive(seed, 1)).image) for seed in range(500, 530)]
        self.expected = {}
        for alpha in (0.1, 0.3):
            path, margins = (
                common.WORK / f"soak-{alpha}.yaml",
                calibrate(bags, detector, options=Options(alpha)),
            )
            margins.save(path)
            pipeline = ImagePipeline(detector, margins)
            found = (pipeline.detector(decode(image, detector.input.size)) for image in self.images)
            self.expected[path] = [margins.apply(each).xyxy for each in found]
        self.damaged = common.WORK / "soak-damaged.yaml"
        self.damaged.write_text(path.read_text()[:2000])
        self.in_force, self.stamp = path, time.time_ns()
        self.sent: dict[int, tuple[int, set[Any]]] = {}  # by stamp: image, and margins allowed

    def run(self, minutes: float) -> None:
        node, executor = self.rig.node, self.rig.executor
        with self.rig.safety_node("soak", self.model, self.in_force, track=True, threads=1) as link:
            self.publisher = link.publisher
            self.client = node.create_client(SetParameters, "/soak/set_parameters")
            self.client.wait_for_service(30)
            node.create_subscription(
                Detection2DArray, "/soak/safety_boxes", self.check, 100, raw=True
            )
            start, reports = time.monotonic(), 0
            while (
                elapsed := (time.monotonic() - start) / 60
            ) < minutes and link.process.poll() is None:
                events = (self.frame, self.corrupt, self.jump, self.switch, self.restart)
                events[self.rng.choice(5, p=[0.93, 0.05, 0.008, 0.01, 0.002])]()
                spin_until(executor, lambda: False, 1 / RATE)
                if elapsed > (reports + 0.98) * minutes / 10:
                    reports += 1
                    print(f"{elapsed:.0f} min: {resident_mb(link.process.pid):.1f} MB", flush=True)
            self.counts["crashes"] = int(link.process.poll() is not None)
        print(f"Exit code {link.process.returncode};", dict(self.counts))

    def message(self, index: int) -> bytes:
        self.stamp += 10**9 // RATE + 1
        return cdr.write_image(cdr.Header(self.stamp, "camera"), self.images[index])

    def frame(self) -> None:
        index = int(self.rng.integers(len(self.images)))
        self.publisher.publish(self.message(index))
        self.sent[self.stamp] = index, {self.in_force}
        self.sent = dict(list(self.sent.items())[-200:])
        self.counts["frames"] += 1

    def corrupt(self) -> None:
        message = self.message(0)
        self.publisher.publish(message[: self.rng.integers(8, len(message) - 8)])
        self.counts["corrupt frames"] += 1

    def jump(self) -> None:
        self.stamp += int(self.rng.normal(0, 100) * 1e9)
        self.counts["time jumps"] += 1

    def switch(self) -> None:
        path = [*self.expected, self.damaged][self.rng.integers(3)]
        self.frame()  # so that one is in flight
        for _, allowed in self.sent.values():
            allowed.add(path)
        request = SetParameters.Request(
            parameters=[Parameter("margins", value=str(path)).to_parameter_msg()]
        )
        answer = self.client.call_async(request)
        spin_until(self.rig.executor, answer.done, 60)
        accepted = answer.result().results[0].successful
        self.in_force = path if accepted else self.in_force
        self.counts["switches" if accepted else "refused switches"] += 1
        self.counts["wrong answers to a switch"] += accepted == (path == self.damaged)

    def restart(self) -> None:
        self.rig.node.destroy_publisher(self.publisher)
        spin_until(self.rig.executor, lambda: False, self.rng.uniform(0, 2))
        reliability = (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT)[
            self.rng.integers(2)
        ]
        self.publisher = self.rig.node.create_publisher(
            Image, "/soak/input", QoSProfile(depth=5, reliability=reliability)
        )
        self.counts["camera restarts"] += 1

    def check(self, data: bytes) -> None:
        message = cdr.read_boxes(data)
        index, allowed = self.sent.pop(message.header.stamp, (0, set()))
        options = [self.expected[path][index] for path in allowed if path in self.expected]
        got = message.boxes.xyxy
        self.counts["results"] += 1
        self.counts["wrong results"] += not any(
            o.shape == got.shape and np.allclose(o, got, atol=0.01) for o in options
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    with open_rig() as rig:
        Soak(rig).run(parser.parse_args().minutes)
