"""Tracks give, in each frame, what their tool showed there."""

from pathlib import Path

import numpy as np
import pytest

from cpod_ros.bags.writer import FIRST_STAMP
from cpod_ros.dataset.pairing.by_stamp import read_recording
from cpod_ros.dataset.pairing.external_labels import MANIFEST, ExternalLabels, sample_name
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.images.video_writer import write_video
from cpod_ros.labels.any_format import read_labels
from cpod_ros.support.errors import CpodError
from support.label_files import rows_of, write_files

SIZE, LENGTH, PERIOD = (100, 100), 10, 10**8


def shape(frame, left, **more):
    own = {"frame": frame, "xtl": left, "ytl": 0, "xbr": left + 10, "ybr": 20} | more
    return "<box {}/>".format(" ".join(f'{key}="{value}"' for key, value in own.items()))


def cvat(*tracks, file="a.xml", **task):
    meta = "".join(f"<{tag}>{value}</{tag}>" for tag, value in task.items())
    body = "".join(
        f'<track id="{n}" label="car">{"".join(t)}</track>' for n, t in enumerate(tracks)
    )
    return {file: f"<annotations><meta><task>{meta}</task></meta>{body}</annotations>"}


def key(frame, left, **more):
    return {"frame": frame, "x": left, "y": 0, "width": 10, "height": 20, "enabled": True} | more


def task(*sequence, video="drive.mp4", count=LENGTH):
    value = {"framesCount": count, "labels": ["car"], "sequence": sequence}
    result = {"id": "0", "type": "videorectangle", "value": value}
    return {
        "data": {"fps": 10, "video": f"/data/upload/1/0a1b2c3d-{video}"},
        "annotations": [{"result": [result]}],
    }


def studio(*sequence, **more):
    return {"a.json": [task(*sequence, **more)]}


def lefts(bag, external=None):
    """Of each labelled frame's boxes, by the frame's number."""
    frames = read_recording(Path(bag), Topics(), external).frames
    assert all(set(frame.labels.ids) <= {"0"} for frame in frames)
    return {
        (frame.stamp - FIRST_STAMP) // PERIOD: [row[1] for row in rows_of(frame.labels)]
        for frame in frames
    }


@pytest.fixture
def drive(cpod):
    with write_video(Path("drive.mp4"), 10) as video:
        for _ in range(LENGTH):
            video.add(np.zeros((*SIZE, 3), np.uint8))
    cpod("import", "drive.mp4", "-o", "drive")
    return Path("drive")


EMPTY = {number: [] for number in range(LENGTH)}
SHOWN = {
    "cvat with a start and a step": (
        cvat(
            [shape(4, 10), shape(6, 20), shape(8, 20, outside=1)],
            size=4, start_frame=2, stop_frame=9, frame_filter="step=2",
        ),
        {2: [], 4: [10], 6: [20], 8: []},
    ),
    "cvat's job": (cvat([shape(5, 10)], start_frame=4, stop_frame=6), {4: [], 5: [10], 6: []}),
    "cvat keyframes": (
        cvat(
            [shape(0, 0), shape(2, 10), shape(4, 30, outside="true"), shape(8, 50)], size=LENGTH
        ),
        EMPTY | {0: [0], 1: [5], 2: [10], 3: [20], 8: [50], 9: [50]},
    ),
    "cvat keyframes with a step": (
        cvat([shape(0, 0), shape(6, 30)], size=3, frame_filter="step=3"),
        {0: [0], 3: [15], 6: [30]},
    ),
    "cvat with a deleted frame": (
        cvat([shape(0, 0), shape(1, 5, keyframe=0), shape(3, 15)], size=5),
        {0: [0], 1: [5], 3: [15], 4: []},
    ),
    "studio keyframes": (
        studio(key(9, 50), key(2, 0), key(4, 10, enabled="false")),
        EMPTY | {1: [0], 2: [5], 3: [10], 8: [50], 9: [50]},
    ),
    "studio with a count that was rounded up": (
        studio(key(10, 5), count=LENGTH + 1), EMPTY | {9: [5]}
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", SHOWN)
def test_frames_get_what_the_tool_showed_and_the_rest_is_unlabelled(cpod, drive, name):
    files, expected = SHOWN[name]
    labels = write_files(files)
    assert lefts(drive, ExternalLabels(labels, [drive])) == expected
    cpod("import", "drive.mp4", "--labels", labels, "-o", "imported")
    assert lefts("imported") == expected
    names = [f"{sample_name(drive, FIRST_STAMP + n * PERIOD)}.jpg\n" for n in range(LENGTH)]
    Path(MANIFEST).write_text("".join(names))
    assert lefts(drive, ExternalLabels(labels, [drive, Path("imported")])) == expected


def test_a_box_turns_the_short_way_between_keyframes():
    files = cvat([shape(0, 0, rotation=330), shape(2, 0, rotation=30)])
    assert rows_of(read_labels(write_files(files)).numbered[1]) == [("car", 0, 0, 10, 20)]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": [task(key(10, 7), video="other.mp4"), task(key(10, 5))]},
        cvat([shape(9, 7)], file="set/a.xml", source="other.mp4")
        | cvat([shape(9, 5)], file="set/b.xml", source="Drive.MP4"),
    ],
)
def test_of_several_videos_each_finds_the_bag_with_its_name(cpod, drive, files):
    labels, bags = write_files(files), [drive, Path("other"), Path("third")]
    for bag in bags[1:]:
        cpod("import", "drive.mp4", "-o", bag)
    external = ExternalLabels(labels, bags)
    assert [lefts(bag, external)[9] for bag in bags[:2]] == [[5], [7]]
    with pytest.raises(CpodError, match="no video with the name of third"):
        lefts("third", external)
    cpod("import", "drive.mp4", "--labels", labels, "-o", "imported")
    assert lefts("imported")[9] == [5]


@pytest.mark.parametrize("count", [8, 24])
def test_label_studios_frames_at_another_rate_than_the_videos_are_refused(cpod, drive, count):
    labels = write_files(studio(key(1, 5), count=count))
    assert "frameRate" in cpod("import", "drive.mp4", "--labels", labels, "-o", "b", expect=2).err
    with pytest.raises(CpodError, match=f"counts {count} frames, but drive has 10"):
        lefts(drive, ExternalLabels(labels, [drive]))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (cvat([shape(1, 0)], size=4, frame_filter="step=5"), "a shape in frame 1, but"),
        (cvat([shape(1, 0), shape(1, 5)]), "track 0: has two shapes in one frame"),
        (cvat([shape(1, 0)], size=10**12), "outside 0 to 2,000,000"),
        (cvat([shape(1, 0)], id="1</id></task><task><id>2"), "tracks of 2 tasks"),
        (cvat(*[[shape(0, 0), shape(400_000, 0)]] * 9), "at least 3,600,009 objects"),
        (studio(key(1, 0), count=2_000_000), "in 2,000,000 frames"),
        (studio(key(0, 0)), "frame: Input should be greater than or equal to 1"),
        (studio(key(3, 0, rotation=20)), "rotated in frame 3"),
        (studio(), "videos without a track"),
    ],
)
def test_tracks_that_cannot_be_right_are_refused(files, message):
    with pytest.raises(CpodError, match=message):
        read_labels(write_files(files))
