"""The node that one would write in an afternoon: default queue, cv_bridge, ONNX Runtime, numpy."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import rclpy
from cv_bridge import CvBridge
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from bench.helpers import usual


def main() -> None:
    rclpy.init()
    node, bridge = rclpy.create_node("ordinary_node"), CvBridge()
    detect = usual.runtime_detector(usual.bare_session(Path(sys.argv[1]), int(sys.argv[2])))
    publisher = node.create_publisher(Detection2DArray, "~/safety_boxes", 10)

    def on_image(image: Any) -> None:
        message = Detection2DArray(header=image.header)
        for (x, y, width, height), score, class_id in zip(
            *detect(bridge.imgmsg_to_cv2(image)), strict=True
        ):
            detection = Detection2D(header=image.header, results=[ObjectHypothesisWithPose()])
            box, hypothesis = detection.bbox, detection.results[0].hypothesis
            box.center.position.x, box.center.position.y = (
                float(x + width / 2),
                float(y + height / 2),
            )
            box.size_x, box.size_y = float(width), float(height)
            hypothesis.class_id, hypothesis.score = str(class_id), float(score)
            message.detections.append(detection)
        publisher.publish(message)

    node.create_subscription(Image, "image", on_image, 10)
    with suppress(
        KeyboardInterrupt, ExternalShutdownException, RuntimeError
    ):  # stopped in mid-frame
        rclpy.spin(node)


if __name__ == "__main__":
    main()
