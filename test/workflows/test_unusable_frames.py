import json
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from cpod_ros.bags.writer import write_bag
from cpod_ros.detector.detector import Detector
from cpod_ros.images.encodings import CompressedImage, decode
from cpod_ros.images.media import compress, image_files, read_video
from cpod_ros.images.video_writer import QUALITY, write_video
from cpod_ros.messages.cdr import Header
from support.crowded_street import drive

PIXELS = next(drive(100, 1)).image
FRAME, NOISE = compress(PIXELS), CompressedImage("jpeg", b"noise")


def record(frames):
    with write_bag(Path("b")) as bag:
        for stamp, image in frames:
            bag.image(Header(stamp, "camera"), image)


def test_sample_skips_and_counts_a_repeated_stamp_and_a_bad_frame(cpod):
    record([(1, FRAME), (2, FRAME), (2, compress(PIXELS * 0)), (3, NOISE), (4, FRAME)])
    said = cpod("sample", "b", "-n", 5, "-o", "todo").err
    assert "left out drawn frames: 2 (first: frame 2: its header stamp is an earlier" in said
    files = sorted(Path("todo/images").iterdir())
    assert [int(file.stem[-19:]) for file in files] == [1, 2, 4]
    assert len({file.read_bytes() for file in files}) == 1
    assert "1 of its first 4 stamps are repeats" in cpod("inspect", "b").out


def test_sample_takes_a_bag_with_the_longest_name(cpod):
    record([(1, FRAME)])
    cpod("sample", Path("b").rename("ä" * 127), "-n", 1, "-o", "todo")
    (file,) = Path("todo/images").iterdir()
    assert file.name.startswith("ää") and int(file.stem[-19:]) == 1


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("stamp", [0, 5])
def test_sample_refuses_stamps_that_are_all_alike(cpod, stamp, count):
    record([(stamp, FRAME)] * 4)
    assert "zero or repeated" in cpod("sample", "b", "-n", count, "-o", "todo", expect=2).err


def test_prelabels_are_the_boxes_that_calibration_will_find(street, cpod):
    large = compress(cv2.resize(PIXELS, None, fx=4, fy=4))
    record([(1, large)])
    cpod("sample", "b", "-n", 1, "-o", "todo", "--model", street.model)
    detector = Detector(street.model)
    picture = decode(large, detector.input.size)
    found = detector(picture).xyxy.clip(0, picture.size * 2)
    written = json.loads(Path("todo/prelabels.json").read_text())["annotations"]
    assert picture.reduction > 1 and len(found)
    assert np.allclose([entry["bbox"][:2] for entry in written], found[:, :2], atol=0.006)


def test_optimize_counts_the_frames_that_it_cannot_use(street, cpod):
    record([(1, FRAME), (2, NOISE), (3, NOISE)])
    flags = ("--precision", "int8", "--bag", "b", "--no-cost", "-o", "int8.onnx")
    assert (
        "b: left out frames to quantize with: 2"
        in cpod("model", "optimize", street.model, *flags).err
    )


@pytest.mark.slow
@pytest.mark.parametrize("end", ["avi", "mkv", "mp4"])
def test_a_cut_off_video_gives_its_whole_frames_with_a_count(cpod, end):
    with write_video(Path("first.mp4"), 10) as video:
        for frame in drive(1, 30):
            video.add(frame.image)
    path, options = Path(f"v.{end}"), {"movflags": "faststart"} if end == "mp4" else {}
    with av.open("first.mp4") as source, av.open(path, "w", options=options) as copy:
        stream = copy.add_stream("mpeg4", 10, QUALITY, width=640, height=360)
        for frame in source.decode():
            copy.mux(stream.encode(frame))
        copy.mux(stream.encode(None))
    assert not cpod("import", path, "-o", "b").err
    whole = list(read_video(path, raw=True))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    saved = list(read_video(path, raw=True))
    assert 5 < len(saved) < len(whole) == 30 and saved == whole[: len(saved)]
    assert f"read {len(saved)} of its 30 frames" in cpod("import", path, "-o", "b").err


def test_images_in_hidden_folders_are_not_frames():
    folder = Path(".hidden/photos")
    for name in ("a.jpg", "x.jpg/b.jpg", ".c.jpg", ".cache/d.jpg", "__MACOSX/x/e.jpg"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    assert image_files(folder) == [folder / "a.jpg", folder / "x.jpg/b.jpg"]
