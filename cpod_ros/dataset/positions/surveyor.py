"""One bag's camera pose at each labelled frame, and each label's position from the best source."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cpod_ros.bags.bag import Bag
from cpod_ros.bags.decoding import first_header
from cpod_ros.bags.sensors import PoseTopics, RangeTopic, first_info, fixed_transforms
from cpod_ros.bags.topic_choice import (
    choose_lens_topics,
    choose_range_topic,
    depth_topics,
    refuses_ranges,
)
from cpod_ros.core.camera import Camera, Mount, usual_ground_frame
from cpod_ros.core.positions import Positions, Source
from cpod_ros.dataset.pairing.geometry import FrameGeometry, Survey, SweepPlace
from cpod_ros.dataset.pairing.recording import LabelledFrame, Recording
from cpod_ros.dataset.pairing.sizes import lens_of
from cpod_ros.dataset.positions.agreement import Agreement
from cpod_ros.dataset.positions.from_ground import place_on_ground
from cpod_ros.dataset.positions.from_points import place
from cpod_ros.dataset.positions.moments import MAX_GAP_NS, Moments, RecordedSweep
from cpod_ros.ground.view import View
from cpod_ros.messages.cdr import Header
from cpod_ros.ranging.points import Points, to_camera
from cpod_ros.support.errors import FrameError, RecordingError

log = logging.getLogger(__name__)

NO_POSE, NO_SWEEP = "at whose frame the camera's pose is unknown", "without a sweep at their frame"
NO_FIXED = "it has no /tf_static: if it is part of a recording, give the first part too"
OTHER_POSE = "at whose frame the camera's pose is not the calibration's"


@dataclass(frozen=True)
class Wanted:
    """What to find out, and what may stand in where a bag has nothing better."""

    camera: Camera
    topic: str | None = None  # as the user named it
    usual_topics: Sequence[str] = ()  # the calibration's, which settle a choice among several
    usual_mount: Mount | None = None  # for bags without tf
    takes_flat_ground: bool = True
    needs_positions: bool = True  # else a sensor that cannot be used is only warned of


class Surveyor:
    def __init__(
        self, bag: Bag, recording: Recording, wanted: Wanted, same_drive: Sequence[Path]
    ) -> None:
        self._bag, self._recording, self._wanted = bag, recording, wanted
        camera, topic = wanted.camera, str(recording.image_topic or recording.detections_topic)
        self._camera_frame = _frame_of_camera(bag, topic)
        self._lens = camera.lens or lens_of(bag, topic, self._camera_frame, camera.rectified)
        self._transforms, self._mount = fixed_transforms(bag, same_drive), camera.mount
        self._has_fixed = bool(self._transforms.frames)
        if not (self._mount or self._has_fixed or PoseTopics(bag).has_tf):
            self._mount = wanted.usual_mount
        given = (frame.labels.positions for frame in recording.frames)
        self._has_3d = any((each.depth > 0).any() for each in given if each)
        self._is_needed = bool(wanted.topic) or (wanted.needs_positions and not self._has_3d)
        self._ranges, self._depth = self._choose_topics()
        self._failures: dict[str, list[str]] = defaultdict(list)  # by topic; "" is the pose
        self._topics = {each.name for each in (self._ranges, self._depth) if each}

    def survey(self, agreements: dict[Source, Agreement]) -> Recording:
        """`agreements` gathers how well each sensor's points fit the labels."""
        frames = list(self._recording.frames)
        if sizes := {frame.size for frame in frames if frame.size} - {self._lens.size}:
            raise RecordingError(
                f"{self._bag.path}: the camera's size, {self._lens.size}, is not that of the "
                f"frames, {min(sizes)}"
            )
        moments = Moments(self._bag, frames, self._topics, self._transforms)
        for index, sweeps in moments:
            frames[index] = self._located(frames[index], sweeps, agreements)
        poses = [frame.geometry for frame in frames if frame.geometry]
        if not poses:
            raise RecordingError(f"{self._bag.path}: {self._failures[''][0]}; {self._pose_cure()}")
        places = [p for each in poses for p in (each.ranges, each.depth) if p]
        for topic in sorted(self._topics):
            self._check(topic, moments, sum(place.topic == topic for place in places))
        sources = [Source(kind="labels")] * self._has_3d
        if self._ranges and (used := [each.ranges for each in poses if each.ranges]):
            unmoved = max((place.gap_ms for place in used if not place.is_in_time), default=0)
            sources.append(self._ranges.source.model_copy(update={"unmoved_ms": round(unmoved)}))
        if self._uses_flat_ground and any(len(frame.labels.boxes) for frame in frames):
            tolerance = self._wanted.camera.pitch_tolerance
            sources.append(Source(kind="flat ground", tolerance_deg=tolerance))
        ground_frame, rectified = self._ground_frame(), self._wanted.camera.rectified
        survey = Survey(self._lens, self._camera_frame, ground_frame, rectified, tuple(sources))
        return replace(self._recording, frames=frames, survey=survey)

    @property
    def _uses_flat_ground(self) -> bool:
        return self._wanted.takes_flat_ground and not (self._has_3d or self._ranges)

    def _ground_frame(self) -> str:
        return self._wanted.camera.ground_frame or usual_ground_frame(self._transforms)

    def _choose_topics(self) -> tuple[RangeTopic | None, RangeTopic | None]:
        """The one that gives positions, and the depth image that a node could use live."""
        bag, wanted = self._bag, self._wanted
        if refuses_ranges(wanted.topic):
            return None, None
        usual = next((topic for topic in wanted.usual_topics if topic in bag.topics), None)
        try:
            # Labels with positions of their own need no sensor, unless the user names one.
            name = (
                None
                if self._has_3d and not wanted.topic
                else choose_range_topic(bag, wanted.topic or usual)
            )
        except RecordingError as error:
            self._give_up(error)
            name = None
        how = self._lens, self._camera_frame, wanted.camera.rectified
        ranges, depths = RangeTopic(bag, name, *how) if name else None, depth_topics(bag)
        if ranges and ranges.is_depth:
            return ranges, ranges
        return ranges, RangeTopic(bag, depths[0], *how) if len(depths) == 1 else None

    def _located(
        self,
        frame: LabelledFrame,
        sweeps: dict[str, RecordedSweep],
        agreements: dict[Source, Agreement],
    ) -> LabelledFrame:
        labels, camera = frame.labels.boxes, self._wanted.camera
        try:
            mount = self._mount or Mount.from_transforms(
                self._transforms, self._ground_frame(), self._camera_frame, frame.stamp
            )
        except FrameError as error:
            self._failures[""].append(str(error))
            return without_positions(frame, NO_POSE)
        places = {topic: self._place(topic, frame, sweep) for topic, sweep in sweeps.items()}
        found, causes = Positions.none(len(labels)), [""] * len(labels)
        ranges = places.get(self._ranges.name) if self._ranges else None
        if self._ranges and ranges:
            try:
                sweep = self._ranges.sweep(sweeps[ranges.topic].data)
            except FrameError as error:
                self._failures[ranges.topic].append(str(error))
                places[ranges.topic], ranges = None, None
            else:
                points = Points.of(sweep, ranges.to_camera, self._lens, mount)
                placed = place(labels, points)
                agreements[self._ranges.source].see(labels, points, placed)
                found, causes = placed.positions, placed.causes
        if self._ranges and not ranges:
            causes = [NO_SWEEP] * len(labels)
        elif self._uses_flat_ground:
            found, causes = place_on_ground(labels, View(self._lens, mount, camera.pitch_tolerance))
        if self._has_3d:
            own = _own_positions(frame).levelled(mount)
            found = Positions(np.where(own.depth[:, None] > 0, own.table, found.table))
        return replace(
            frame,
            labels=replace(frame.labels, positions=found),
            geometry=FrameGeometry(
                mount, ranges, places.get(self._depth.name) if self._depth else None
            ),
            unplaced=causes,
        )

    def _place(self, topic: str, frame: LabelledFrame, sweep: RecordedSweep) -> SweepPlace | None:
        try:
            camera = Header(frame.stamp, self._camera_frame)
            matrix, is_in_time = to_camera(self._transforms, camera, sweep.header)
        except FrameError as error:
            self._failures[topic].append(str(error))
            return None
        gap_ms = abs(sweep.header.stamp - frame.stamp) / 1e6
        return SweepPlace(topic, sweep.time, matrix, gap_ms, is_in_time)

    def _check(self, topic: str, moments: Moments, used: int) -> None:
        failures, cause = self._failures[topic], moments.why_no_sweeps(topic)
        if not cause and not used:
            never = f"none is stamped within {MAX_GAP_NS / 1e6:g} ms of a labelled frame"
            cause = f"on {topic}, {failures[0] if failures else never}"
            if "no transform" in cause and not self._has_fixed:
                cause += f"; {NO_FIXED}"
        if cause and self._ranges and topic == self._ranges.name:
            self._give_up(RecordingError(f"{self._bag.path}: {cause}; see --range-topic"))
        elif cause:
            log.warning("%s: live depth is not calibrated from it: %s", self._bag.path, cause)
        elif failures:
            where = self._bag.path, len(failures), topic, failures[0]
            log.warning("%s: %d sweeps on %s cannot be used: %s", *where)

    def _give_up(self, error: RecordingError) -> None:
        if self._is_needed:
            raise error
        log.warning("No positions from %s", error)

    def _pose_cure(self) -> str:
        if not self._has_fixed:
            return NO_FIXED + ", or --camera-height"
        known = ", ".join(sorted(self._transforms.frames)[:12])
        return f"its tf has {known}. Give --ground-frame or --camera-height"


def without_positions(frame: LabelledFrame, cause: str) -> LabelledFrame:
    labels = replace(frame.labels, positions=None)
    return replace(frame, labels=labels, geometry=None, unplaced=[cause] * len(labels.boxes))


def _own_positions(frame: LabelledFrame) -> Positions:
    given = frame.labels.positions
    return Positions.joined([given]) if given else Positions.none(len(frame.labels.boxes))


def _frame_of_camera(bag: Bag, topic: str) -> str:
    """As its images or boxes name it. Some detectors leave that out."""
    if (header := first_header(bag, topic)) and header.frame_id:
        return header.frame_id
    infos = (first_info(bag, each) for each in choose_lens_topics(bag, topic, ""))
    return next((str(info.header.frame_id) for info in infos if info), "")
