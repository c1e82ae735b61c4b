from xml.etree import ElementTree

import numpy as np
import pytest
import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy

from cpod_ros.images.encodings import RawImage, decode
from cpod_ros.images.media import as_raw
from cpod_ros.margins.margins import Margins
from cpod_ros.step.from_images import detector_for
from support.crowded_street import drive

Regions = pytest.importorskip("tier4_perception_msgs.msg").DetectedObjectsWithFeature
# What roi_cluster_fusion subscribes to, and how.
TOPIC = "/perception/object_recognition/detection/rois0"
QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


def remaps(root):
    launch = ElementTree.parse(root / "launch" / "autoware.launch.xml")
    rules = [f"{rule.get('from')}:={rule.get('to')}" for rule in launch.iter("remap")]
    for argument in reversed(list(launch.iter("arg"))):
        name, default = argument.get("name"), argument.get("default", "")
        rules = [rule.replace(f"$(var {name})", default) for rule in rules]
    return rules


def test_fusion_gets_raw_regions_and_one_that_deletes_clusters_withdraws_the_promise(
    peer, street, root, request
):
    peer.start(model=street.model, margins=street.margins, timeout=60, remap=remaps(root))
    heard, states = peer.listen(TOPIC, Regions, QOS), peer.states()
    camera = peer.publisher("/sensing/camera/camera0/image_rect_color")
    image, margins = as_raw(next(drive(100, 1)).image), Margins.load(street.margins)
    found = margins.apply(detector_for(street.model, margins)(decode(image))).detections

    message = peer.ask(camera, image, heard, stamp=7_000_000_123)
    assert (message.header.frame_id, message.header.stamp.nanosec) == ("front_camera", 123)
    assert len(message.feature_objects) == len(found) > 1
    for entry, box, name, score in zip(
        message.feature_objects, found.xyxy, found.classes, found.score, strict=True
    ):
        roi, (kind,) = entry.feature.roi, entry.object.classification
        corners = [roi.x_offset, roi.y_offset, roi.x_offset + roi.width, roi.y_offset + roi.height]
        assert np.abs(corners - box.clip(0, [640, 360] * 2)).max() < 1
        assert kind.label == {"car": 1, "person": 7}[name]
        assert entry.object.existence_probability == pytest.approx(score)

    peer.send(camera, RawImage(640, 360, "bgr8", False, 1920, bytes(30)))
    peer.wait(lambda: "refused" in states[-1].message)
    assert len(heard) == 1

    for name, removes in (("keeping_fusion", False), ("roi_cluster_fusion", True)):
        fusion = rclpy.create_node(name, context=peer.node.context)
        request.addfinalizer(fusion.destroy_node)
        fusion.declare_parameter("remove_unknown", removes)
        subscription = fusion.create_subscription(Regions, TOPIC, lambda _: None, QOS)
        peer.executor.add_node(fusion)
    peer.wait(lambda: "/roi_cluster_fusion deletes" in states[-1].message)
    peer.ask(camera, image, heard)  # without regions it would delete every cluster
    peer.wait(lambda: "refused" not in states[-1].message)
    assert states[-1].level == b"\2" and "keeping_fusion" not in states[-1].message
    fusion.destroy_subscription(subscription)
    peer.wait(lambda: states[-1].level == b"\0")
