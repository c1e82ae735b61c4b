"""Read the sweeps of some frames again, for what could not be kept of them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.sensors import RangeTopic
from cpod_ros.dataset.dataset import Dataset
from cpod_ros.dataset.pairing.geometry import SweepPlace
from cpod_ros.promises.distance.live_depth import measured_distances
from cpod_ros.ranging.points import SAME_MOMENT_NS, Points
from cpod_ros.support.errors import FrameError


def points_of(data: Dataset, places: dict[int, SweepPlace]) -> Iterator[tuple[int, Points]]:
    """For these frames, except those whose sweep is damaged."""
    by_topic: dict[tuple[int, str], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for frame, place in places.items():
        by_topic[int(data.bag[frame]), place.topic][place.time].append(frame)
    for (number, topic), by_time in by_topic.items():
        path, survey = data.recordings[number].path, data.recordings[number].survey
        assert survey
        with open_bag(path) as bag:
            reader = RangeTopic(bag, topic, survey.lens, survey.camera_frame, survey.rectified)
            for _, time, message in bag.messages([topic], min(by_time), max(by_time) + 1):
                for frame in by_time.pop(time, ()):
                    geometry = data.frames[frame].geometry
                    assert geometry
                    with suppress(FrameError):
                        sweep, matrix = reader.sweep(message), places[frame].to_camera
                        yield frame, Points.of(sweep, matrix, survey.lens, geometry.mount)


def with_live_depth(data: Dataset) -> Dataset:
    """With what a node's depth image would have said of each matched box."""
    evidence, geometries = data.evidence, enumerate(frame.geometry for frame in data.frames)
    places = {frame: each.depth for frame, each in geometries if each and each.depth}
    if not places or not evidence.geometry:
        return data
    rows_in = defaultdict(list)
    for row in np.flatnonzero(evidence.truth_of >= 0).tolist():
        rows_in[int(evidence.detection_frame[row])].append(row)
    measured, gap_ms = np.full(len(evidence.detections), np.nan), np.full(len(data.frames), np.nan)
    for frame, points in points_of(data, {f: p for f, p in places.items() if f in rows_in}):
        if points.sunken_m > 0:  # the node would not use it either
            continue
        rows = np.array(rows_in[frame])
        measured[rows] = measured_distances(evidence.detections[rows], points)
        gap_ms[frame] = places[frame].gap_ms
    is_moved = any(
        place.is_in_time and place.gap_ms > SAME_MOMENT_NS / 1e6 for place in places.values()
    )
    geometry = replace(evidence.geometry, depth_gap_ms=gap_ms, is_depth_moved=is_moved)
    return replace(data, evidence=replace(evidence, measured=measured, geometry=geometry))
