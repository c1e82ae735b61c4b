import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
import yaml
import zstandard
from mcap.writer import CompressionType, IndexType
from mcap.writer import Writer as McapWriter

from cpod_ros.bags import types
from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.writer import write_bag
from cpod_ros.images.encodings import CompressedImage
from cpod_ros.messages.cdr import Header
from cpod_ros.support.errors import RecordingError
from support.bag_files import CAMERA, as_ros1, contents, rewritten


@pytest.fixture(scope="module")
def long(work):
    """Frames of 40 bytes to 60 kB: SQLite keeps small and large rows in different ways."""
    rng = np.random.default_rng(0)
    with write_bag(work / "long") as bag:
        for stamp in range(1, 1501):
            size = int(rng.choice([40, 900, 3000, 9000, 60_000], p=[0.2, 0.2, 0.4, 0.19, 0.01]))
            bag.image(Header(stamp, "camera"), CompressedImage("jpeg", rng.bytes(size)))
    return work / "long"


def as_mcap(source, path, profile="ros2", **options):
    with open_bag(Path(source)) as bag, Path(path).open("wb") as file:
        writer, channels = McapWriter(file, chunk_size=100_000, **options), {}
        writer.start(profile)
        for topic in bag.topics.values():
            kind = topic.type.replace("/msg/", "/") if profile == "ros1" else topic.type
            schema = writer.register_schema(kind, f"{profile}msg", topic.definition.encode())
            channels[topic.name] = writer.register_channel(topic.name, topic.encoding, schema)
        for topic, time, data in bag.messages(bag.topics):
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return Path(path)


def part(folder):
    return next(file for file in folder.iterdir() if file.name != "metadata.yaml")


FILES = {
    "db3": lambda bag: part(rewritten(bag, "b")),
    "db3.zstd": lambda bag: part(rewritten(bag, "b", mode="FILE")),
    "db3 of zstd messages": lambda bag: part(rewritten(bag, "b", mode="MESSAGE")),
    "mcap": lambda bag: part(rewritten(bag, "b", "MCAP")),
    "mcap.zstd": lambda bag: part(rewritten(bag, "b", "MCAP", "FILE")),
    "mcap of zstd chunks": lambda bag: as_mcap(bag, "b.mcap"),
    "mcap of lz4 chunks": lambda bag: as_mcap(bag, "b.mcap", compression=CompressionType.LZ4),
    "mcap without chunks": lambda bag: as_mcap(bag, "b.mcap", use_chunking=False),
    "ros1": lambda bag: as_ros1(bag, Path("b.bag"), None),
    "ros1 of lz4 chunks": lambda bag: as_ros1(bag, Path("b.bag"), "LZ4"),
}


@pytest.mark.slow
@pytest.mark.parametrize("filler", [b"", b"\0"])
@pytest.mark.parametrize("kind", FILES)
def test_a_cut_off_file_gives_all_that_is_whole_with_a_count(long, cpod, kind, filler):
    file = FILES[kind](long)
    whole, data = contents(file), file.read_bytes()
    assert len(whole) == 1500
    for share in (0.15, 0.55, 0.93):
        kept = int(len(data) * share)
        file.write_bytes(data[:kept] + filler * (len(data) - kept))
        saved = contents(file)
        assert set(saved) <= set(whole) and saved == sorted(set(saved))
        assert len(saved) / len(whole) == pytest.approx(share, abs=0.04)
    with open_bag(file) as bag:
        count = sum(topic.count for topic in bag.topics.values())
    assert count - len(saved) in (0, 1)  # the one on /odd
    assert f"{count} messages are whole" in cpod("inspect", file).err


def test_a_cut_off_db3_loses_no_message_whose_bytes_are_there(long, cpod):
    file = part(Path(shutil.copytree(long, "b")))
    data = file.read_bytes()
    file.write_bytes(data := data[: len(data) // 4096 // 3 * 4096])
    saved = contents("b")
    in_one_piece = {m for m in contents(long) if len(m[2]) < 4000 and m[2] in data}
    assert len(in_one_piece) > 300 and in_one_piece <= set(saved)
    said = cpod("inspect", "b").err
    assert f"read {len(saved)} whole messages from 1 files, where metadata.yaml lists 1500" in said


@pytest.mark.parametrize("kind", ["db3", "mcap of zstd chunks", "ros1"])
def test_damage_in_the_middle_costs_only_the_messages_there(long, kind):
    file = FILES[kind](long)
    whole, data = contents(file), file.read_bytes()
    at = len(data) // 8192 * 4096
    file.write_bytes(data[:at] + bytes(16384) + data[at + 16384 :])
    saved = contents(file)
    assert [m[1] for m in saved] == sorted({m[1] for m in saved})
    assert saved[0] == whole[0] and saved[-1] == whole[-1] and 1300 < len(saved) < 1500


def test_a_db3_that_was_killed_within_a_transaction_is_not_called_empty(long):
    live = part(Path(shutil.copytree(long, "live")))
    database = sqlite3.connect(live, isolation_level=None)
    database.executescript(
        f"DELETE FROM messages; VACUUM; ATTACH '{part(long)}' AS old; PRAGMA cache_size=10; BEGIN;"
        "INSERT INTO messages SELECT * FROM old.messages"
    )
    shutil.copy(live, "killed.db3")
    database.close()
    saved = contents("killed.db3")
    assert len(saved) > 1450 and set(saved) <= set(contents(long))


def test_the_open_chunk_of_a_ros1_recording_is_read(street):
    file = as_ros1(street.held_out, Path("b.bag.active"), None)
    whole, data = contents(file), bytearray(file.read_bytes())
    at = data.index(b"size=") + 5
    end = at + 8 + int.from_bytes(data[at : at + 4], "little")
    data[at : at + 8] = bytes(8)  # both sizes are filled in when the chunk is closed
    file.write_bytes(data[: end - 10])
    saved = contents(file)
    assert len(saved) == len(whole) - 1 and set(saved) < set(whole)


@pytest.fixture(params=["SQLITE3", "MCAP"])
def split(request, street):
    """Three compressed parts with their metadata, and the messages of each."""
    Path("b").mkdir()
    sources = street.bags[:3]
    for number, source in enumerate(sources):
        made = rewritten(source, f"b_{number}", request.param, "FILE")
        shutil.move(part(made), "b")
    files = sorted(Path("b").iterdir())
    list_in_metadata(files)
    return files, [contents(source) for source in sources]


def list_in_metadata(files):
    stated = {"relative_file_paths": [file.name for file in files], "message_count": 9 * len(files)}
    Path("b/metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": stated}))


def unpacked(file):
    return zstandard.open(file).read()


def test_a_split_compressed_bag_is_read_after_a_power_cut(split, cpod):
    files, (first, second, third) = split
    assert not cpod("inspect", "b").err
    Path("b/metadata.yaml").write_text("")
    files[2].with_suffix("").write_bytes(unpacked(files[2]))
    files[2].unlink()
    Path("b/b_3.db3").touch()
    before = sorted(Path("b").iterdir())
    assert contents("b") == first + second + third
    assert cpod("inspect", "b").err.splitlines() == [
        "WARNING: Left out b/b_3.db3: cannot be read: it holds no data",
        "WARNING: b: read 27 whole messages from 3 files; it has no readable metadata.yaml",
    ]
    assert sorted(Path("b").iterdir()) == before


def test_of_a_packed_and_a_plain_part_the_whole_one_is_read_once(split):
    files, (first, second, third) = split
    for file in files:
        file.with_suffix("").write_bytes(unpacked(file))
    for file in (files[0], files[1].with_suffix("")):
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert contents("b") == first + second + third


def test_the_files_count_and_not_the_list_in_the_metadata(split, cpod):
    files, (first, _, third) = split
    list_in_metadata(files[:2])
    files[1].unlink()
    shutil.copy(files[0], files[0].with_name(f"backup of {files[0].name}"))
    assert contents("b") == first + third
    said = cpod("inspect", "b").err
    assert f"missing: {files[1].stem}; not listed: {files[2].stem}" in said and "a copy" in said


@pytest.mark.parametrize("kind", FILES)
def test_a_file_with_nothing_whole_is_an_error_and_not_empty(long, kind):
    file = FILES[kind](long)
    file.write_bytes(file.read_bytes()[:60])
    with pytest.raises(RecordingError, match=r"no message is whole|holds no data"):
        contents(file)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"index_types": IndexType.CHUNK},
        {"index_types": IndexType.NONE},
        {"use_statistics": False},
        {"repeat_channels": False},
        {"repeat_schemas": False},
    ],
)
def test_an_mcap_of_ros1_messages_is_read_whatever_index_it_has(street, cpod, options):
    ros1 = as_ros1(street.held_out, Path("b.bag"), None)
    converted = as_mcap(ros1, "b.mcap", "ros1", **options)
    assert contents(converted) == contents(ros1)
    said = cpod("inspect", converted)
    assert not said.err and said.out.splitlines()[1:] == cpod("inspect", ros1).out.splitlines()[1:]


@pytest.mark.parametrize("encoding", ["protobuf", "json", "flatbuffer"])
def test_an_mcap_of_other_messages_is_named(cpod, encoding):
    with Path("b.mcap").open("wb") as file:
        writer = McapWriter(file)
        writer.start()
        schema = writer.register_schema(types.COMPRESSED_IMAGE, encoding, b"\xff")
        writer.add_message(writer.register_channel(CAMERA, encoding, schema), 1, b"{}", 1)
        writer.finish()
    said = cpod("inspect", "b.mcap").out
    assert f"its messages are {encoding}" in said and "empty" not in said
    for flags in ((), ("--image-topic", CAMERA)):
        said = cpod("sample", "b.mcap", "-o", "todo", *flags, expect=2).err
        assert f"not the {encoding} on {CAMERA}" in said
