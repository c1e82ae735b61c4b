"""For `cpod inspect`: what a bag's transforms, odometry and range sensors are good for."""

from itertools import islice

import numpy as np

from cpod_ros.bags.bag import Bag
from cpod_ros.bags.decoding import deserialize, first_header, image_of, read_header
from cpod_ros.bags.sensors import LIDARS, PoseTopics, fixed_transforms
from cpod_ros.bags.topic_choice import camera_topics, is_depth_topic, range_topics
from cpod_ros.core.camera import Mount, usual_ground_frame
from cpod_ros.core.transforms import SECOND, Transforms
from cpod_ros.images.depth import depth_in_metres
from cpod_ros.messages import message_types
from cpod_ros.messages.cdr import Header
from cpod_ros.ranging.sweeps import DEPTH_PIXELS, cloud_sweep, scan_sweep
from cpod_ros.support.errors import FrameError

PROBED_POSES = 2000
USUAL_DEPTH_M, OTHER_CLOCK_S = (0.1, 200), 3600
LIVOX = "livox_ros_driver"


def describe_sensors(bag: Bag) -> dict[str, str]:
    poses, transforms = PoseTopics(bag), fixed_transforms(bag)
    views = camera_topics(bag) or bag.topics_of(message_types.DETECTIONS)
    camera = first_header(bag, views[0]) if views else None
    if poses.moving and camera:
        start = next(bag.messages(views[:1]))[1]
        near = bag.messages(poses.moving, start - SECOND, start + SECOND)
        for topic, _, data in islice(near, PROBED_POSES):
            poses.feed(transforms, topic, data)
    uses = dict.fromkeys(bag.topics_of(message_types.TRANSFORMS), _pose(transforms, camera))
    for topic in bag.topics_of([message_types.ODOMETRY]):
        uses[topic] = "odometry, which moves sweeps to each frame's moment"
    choices = range_topics(bag)
    depths = [t for t in bag.topics_of(message_types.CAMERAS) if is_depth_topic(bag, t)]
    for topic in dict.fromkeys([*choices, *depths]):
        uses[topic] = _ranges(bag, topic, transforms, camera)
        if topic in choices and choices[1:] and not uses[topic].startswith("unusable"):
            uses[topic] += "; one of several, see --range-topic"
    for each in bag.topics.values():
        if each.type.startswith(LIVOX):
            uses[each.name] = "unusable: let its driver send PointCloud2"
    return uses


def _pose(transforms: Transforms, camera: Header | None) -> str:
    if not camera:
        return "transforms"
    ground = usual_ground_frame(transforms)
    try:
        mount = Mount.from_transforms(transforms, ground, camera.frame_id, camera.stamp)
    except FrameError as error:
        return f"transforms, but not the camera's pose: {error}"
    return f"the camera's pose: {mount.height:.2f} m above {ground}, {mount.pitch:.1f}° down"


def _ranges(bag: Bag, topic: str, transforms: Transforms, camera: Header | None) -> str:
    data, kind = next(bag.messages([topic]))[2], LIDARS.get(bag.topics[topic].type)
    try:
        if kind:
            sweep = (scan_sweep if kind == "scan" else cloud_sweep)(deserialize(bag, topic, data))
            count = np.count_nonzero(np.isfinite(sweep.xyz).all(axis=0))
            text = f"positions for labels: {count:,} points"
        else:
            depth, (width, height), _ = depth_in_metres(image_of(bag, topic, data)[1], DEPTH_PIXELS)
            readings = depth[np.isfinite(depth)]
            usual = f"mostly about {np.median(readings):.3g} m" if len(readings) else "no readings"
            text = f"positions for labels, and live depth: {width}x{height}, {usual}"
            if len(readings) and not USUAL_DEPTH_M[0] < np.median(readings) < USUAL_DEPTH_M[1]:
                text += ", which looks like another unit"
        header = read_header(bag, topic, data)
    except FrameError as error:
        return f"unusable: {error}"
    if camera and abs(header.stamp - camera.stamp) > OTHER_CLOCK_S * SECOND:
        return f"{text}; but its stamps are of another clock than the camera's"
    try:
        if camera:
            transforms.between(camera.frame_id, header.frame_id, camera.stamp)
    except FrameError as error:
        return f"{text}; but {error}"
    return text
