import re
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from cpod_ros.bags import types
from cpod_ros.bags.bag import TRUTH_TOPIC, open_bag
from cpod_ros.bags.decoding import boxes_of, image_of
from cpod_ros.bags.topic_choice import choose_image_topic
from cpod_ros.bags.writer import write_bag
from cpod_ros.images.encodings import CompressedImage, RawImage, decode
from cpod_ros.margins.margins import Margins
from cpod_ros.messages import cdr
from cpod_ros.support.errors import RecordingError
from support.bag_files import as_ros1, contents, rewritten


@pytest.mark.parametrize(
    ("storage", "mode"),
    [("MCAP", "NONE"), ("MCAP", "FILE"), ("SQLITE3", "MESSAGE"), ("SQLITE3", "FILE")],
)
def test_storages_and_compressions_beside_an_unknown_type(street, storage, mode):
    assert contents(rewritten(street.held_out, "b", storage, mode)) == contents(street.held_out)


@pytest.mark.slow
def test_ros1_bags_with_coco_ids_and_late_labels_give_the_same_margins(street, cpod):
    def late_and_backwards(topic, time, data):
        return [(topic, 3 * 10**18 - time if topic == TRUTH_TOPIC else time, data)]

    ros1 = [
        as_ros1(bag, f"{bag.name}.bag", ["BZ2", "LZ4"][i % 2]) for i, bag in enumerate(street.bags)
    ]
    late = [rewritten(bag, bag.name, change=late_and_backwards) for bag in street.bags]
    for bags in (ros1, late):
        cpod(
            "calibrate",
            *bags,
            "--model",
            street.model,
            "--score",
            "multiplicative",
            "--score-threshold",
            0.25,
        )
        for name, rule in Margins.load("margins.yaml").rules.items():
            expected = Margins.load(street.margins).rules[name]
            assert rule.paper_px == expected.paper_px
            # ROS 1 boxes have no ids, so each box counts instead of each object.
            assert np.allclose(rule.quantiles, expected.quantiles, atol=0.05 * (bags is ros1))


def test_a_folder_without_metadata_or_named_like_ros1_is_read_and_left_untouched(street, tmp_path):
    folder = Path(shutil.copytree(street.held_out, "x.bag"))
    for _ in range(2):
        before = {file: file.read_bytes() for file in folder.iterdir()}
        assert contents(folder) == contents(street.held_out)
        assert {file: file.read_bytes() for file in folder.iterdir()} == before
        (folder / "metadata.yaml").unlink(missing_ok=True)


def test_the_journal_of_a_power_cut_is_read_without_writing_beside_it(street):
    live = next(Path(shutil.copytree(street.held_out, "live")).glob("*.db3"))
    database = sqlite3.connect(live, isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode=WAL; INSERT INTO messages (topic_id, timestamp, data) "
        "SELECT topic_id, timestamp + 1, data FROM messages"
    )
    cut = Path(shutil.copytree("live", "cut", ignore=shutil.ignore_patterns("*.yaml", "*-shm")))
    database.close()
    assert len(contents(cut)) == 2 * len(contents(street.held_out))
    assert len(list(cut.iterdir())) == 2


def test_a_cut_off_mcap_gives_what_is_whole_with_a_count(street, cpod):
    folder = rewritten(
        street.held_out, "b", "MCAP", change=lambda t, time, d: [(t, time + i, d) for i in range(6)]
    )
    whole, file = contents(folder), next(folder.glob("*.mcap"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    saved = contents(folder)
    assert 0 < len(saved) < len(whole) and saved == whole[: len(saved)]
    assert f"cut off; {len(saved) + 1} messages are whole" in cpod("inspect", folder).err


def test_foxy_boxes_without_definitions_are_read(street):
    store = types.typestore(foxy=True)
    make = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    header = make["Header"](make["Time"](5, 0), "camera")
    pose = make["PoseWithCovariance"](
        make["Pose"](make["Point"](0, 0, 0), make["Quaternion"](0, 0, 0, 1)), np.zeros(36)
    )
    box = make["BoundingBox2D"](store.types["vision_msgs/msg/Pose2D"](20, 30, 0), 10, 20)
    image = make["Image"](header, 0, 0, "", 0, 0, np.zeros(0, np.uint8))
    entry = make["Detection2D"](
        header, [make["ObjectHypothesisWithPose"]("car", 0.8, pose)], box, image, True, "7"
    )
    with write_bag(Path("b")) as bag:
        bag.write(
            TRUTH_TOPIC,
            types.BOXES,
            1,
            store.serialize_cdr(make["Detection2DArray"](header, [entry] * 2), types.BOXES),
        )
    sqlite3.connect("b/b.db3").executescript("DELETE FROM message_definitions").connection.close()
    with open_bag(Path("b")) as bag:
        message = boxes_of(bag, TRUTH_TOPIC, next(bag.messages([TRUTH_TOPIC]))[2])
    assert (message.boxes.xyxy.tolist(), message.ids) == ([[15, 20, 25, 40]] * 2, ["7"] * 2)


@pytest.mark.parametrize(
    ("stamp", "message"), [(0, "header stamps are zero"), (5, r"5\.000000000 is repeated")]
)
def test_useless_stamps_are_named(street, cpod, stamp, message):
    rewritten(
        street.held_out,
        "b",
        change=lambda t, time, d: [(t, time, d[:4] + bytes([stamp]) + bytes(7) + d[12:])],
    )
    refusal = cpod("calibrate", "b", "--model", street.model, expect=2).err.splitlines()[-1]
    assert re.match(f"error: b: .*{message}.*cannot be paired", refusal)
    assert not Path("margins.yaml").exists()


def test_two_cameras_are_listed_with_the_flag(street, cpod):
    with write_bag(Path("b")) as bag:
        for topic, time, data in contents(street.held_out):
            for name in [topic] if topic == TRUTH_TOPIC else ["/front", "/rear"]:
                bag.write(
                    name,
                    types.BOXES if topic == TRUTH_TOPIC else types.COMPRESSED_IMAGE,
                    time,
                    data,
                )
    command = ["evaluate", "b", "--model", street.model, "--margins", street.margins]
    assert "(/front, /rear); use --image-topic" in cpod(*command, expect=2).err
    cpod(*command, "--image-topic", "rear")


def test_a_recording_is_never_overwritten(street):
    theirs = rewritten(street.held_out, "b")
    with pytest.raises(RecordingError, match="not just a bag that cpod wrote"), write_bag(theirs):
        pass
    assert contents(theirs) == contents(street.held_out)


def test_every_bag_that_others_wrote_is_read_in_full(shared, cpod):
    folder = shared / "data" / "bags"
    bags = [file.parent for file in folder.rglob("metadata.yaml")] + [
        f for f in folder.rglob("*.bag") if f.is_file()
    ]
    assert len(bags) >= 18
    for path in bags:
        with open_bag(path) as bag:
            assert sum(1 for _ in bag.messages(bag.topics)) == sum(
                t.count for t in bag.topics.values()
            ), path
    codecs = folder / "ctu_image_transport_codecs"
    assert "live depth: 424x240" in cpod("inspect", codecs / "compressedDepth.bag").out
    assert "has 30 bytes" in cpod("inspect", folder / "rosbags_rs" / "test_bag_mcap").out
    with open_bag(codecs / "compressed.bag") as bag:
        topic, _, data = next(m for m in bag.messages(bag.topics) if b"jpeg" in bytes(m[2][:200]))
        assert decode(image_of(bag, topic, data)[1]).pixels.std() > 10


COLOUR = RawImage(1, 1, "bgr8", False, 3, b"abc")


@pytest.mark.parametrize(
    ("topic", "image", "is_camera"),
    [
        ("/depth_camera/color/image_raw", COLOUR, True),
        ("/thermal", RawImage(1, 1, "mono16", False, 2, b"ab"), True),
        ("/range", RawImage(1, 1, "32FC1", False, 4, b"abcd"), False),
        ("/range", CompressedImage("16UC1; compressedDepth png", b"ab"), False),
        ("/depth", RawImage(1, 1, "mono16", False, 2, b"ab"), False),
        ("/depth", CompressedImage("", b""), False),
    ],
)
def test_depth_is_told_by_the_messages(topic, image, is_camera):
    with write_bag(Path("b")) as bag:
        bag.image(cdr.Header(1, "camera"), image, topic)
        bag.image(cdr.Header(1, "camera"), COLOUR, "/rear")
    with open_bag(Path("b")) as bag:
        if is_camera:
            with pytest.raises(RecordingError, match="use --image-topic"):
                choose_image_topic(bag, None)
        else:
            assert choose_image_topic(bag, None) == "/rear"
