import shutil
from pathlib import Path

import pytest

from cpod_ros.labels.any_format import read_labels
from cpod_ros.labels.names import NameIndex
from cpod_ros.support.errors import CpodError
from support.label_files import FORMATS, HEIGHT, WIDTH, rows_of, write_files, write_labels

CAR = ("car", 10, 20, 110, 90)
NAMED = [name for name in FORMATS if "mot" not in name]


@pytest.mark.parametrize("name", ["yolo", "kitti", "voc"])
def test_an_exports_other_files_are_counted_and_left_alone(warnings, name):
    folder = write_labels(name, {"a.jpg": [CAR], "train.jpg": [CAR]}, Path())
    own = next(folder.glob("a.*"))
    side_files = {
        "README.roboflow.txt": "Exported 2024 01 02 10 30",
        "lists/Validation.txt": "images/a.jpg\n" * 40,
        "lists/ids.txt": "000001\n000002",
        "val.txt": "",
        "notes.json": {"categories": []},
        "project.xml": "<project/>",
        f".ipynb_checkpoints/{own.name}": own.read_text(),
        f"__MACOSX/{own.name}": "\0\5",
    }
    write_files(side_files, folder)
    frames = read_labels(folder).named
    assert {key: rows_of(f, (WIDTH, HEIGHT)) for key, f in frames.items()} == {
        "a": [CAR],
        "train": [CAR],
    }
    (warning,) = warnings()
    assert "hidden files: 2 " in warning
    assert ("not labels: 1 " if name == "voc" else "not labels: 5 ") in warning
    assert ("another format: 5 " if name == "voc" else "another format: 1 ") in warning


def test_a_damaged_label_file_is_no_side_file():
    folder = write_files({"set/a.txt": "0 0.5 0.5", "set/b.txt": "0 .5 .5 .1 .1"})
    with pytest.raises(CpodError, match=r"a\.txt, line 1: has too few numbers"):
        read_labels(folder)


def test_each_subset_may_name_its_own_classes():
    files = {f"set/{name}/classes.txt": name for name in ("bus", "car")}
    files |= {f"set/{name}/{name}.txt": "0 .5 .5 .1 .1" for name in ("bus", "car")}
    frames = read_labels(write_files(files)).named
    assert [frame.boxes.classes for frame in frames.values()] == [["bus"], ["car"]]


def test_bdd100k_may_have_a_file_an_image():
    car = {"category": "car", "id": 0, "box2d": {"x1": 10, "y1": 20, "x2": 110, "y2": 90}}
    older = {"name": "a", "frames": [{"timestamp": 10000, "objects": [car]}]}
    files = {
        "set/a.json": older | {"attributes": {"weather": "rainy"}},
        "set/b.json": {"name": "b.jpg", "labels": [car]},
        "set/c.json": {"name": "c.jpg", "labels": []},
        "set/README.txt": "BDD100K",
    }
    frames = read_labels(write_files(files)).named
    assert {key: rows_of(f) for key, f in frames.items()} == {"a": [CAR], "b": [CAR], "c": []}
    assert frames["a"].attributes == {"weather": "rainy"}


@pytest.mark.parametrize("name", NAMED)
@pytest.mark.parametrize(
    "copies",
    [
        ("a_jpg.rf.1f2e.jpg", "a_jpg.rf.3d4c.jpg"),
        ("a.jpg", "a_png_jpg.rf.1f2e.jpg"),
        ("a.jpg", "a_aug1.jpg"),
        ("a - Copy.jpg", "flipped_a.jpg"),
    ],
)
def test_copies_of_one_frame_are_refused(name, copies):
    with pytest.raises(CpodError, match="copies of one frame"):
        read_labels(write_labels(name, dict.fromkeys(copies, (CAR,)), Path()))


@pytest.mark.parametrize(
    ("labels", "images", "matched"),
    [
        (["0a1b2c3d-a"], ["a"], ["a"]),
        (["a"], ["0a1b2c3d-a"], ["0a1b2c3d-a"]),
        (["11112222__0a1b2c3d-my_photo_1"], ["my photo (1)"], ["my photo (1)"]),
        (["0a1b2c3d-b1ca2e5d-84cf9134"], ["b1ca2e5d-84cf9134"], ["b1ca2e5d-84cf9134"]),
        (["20240101-cam"], ["20240102-cam"], []),
        (["20240101-cam"], ["20240101-cam", "cam"], ["20240101-cam"]),
    ],
)
def test_an_upload_prefix_comes_off_only_where_the_name_finds_no_image(labels, images, matched):
    assert NameIndex(Path(), labels).match(images) == dict.fromkeys(matched, labels[0])


def test_two_lists_of_classes_must_agree():
    files = {"set/a.txt": "0 .5 .5 .1 .1", "set/classes.txt": "car\nperson"}
    assert read_labels(write_files(files | {"set/data.yaml": "names: [Car, human]"})).named
    with pytest.raises(CpodError, match=r"classes\.txt: person is class 1 here, but 0 in data"):
        read_labels(write_files(files | {"set/data.yaml": "names: [person, car]"}))


def test_a_zipped_export_is_named_as_such():
    archive = shutil.make_archive("export", "zip", write_files({"set/a.txt": "0 .5 .5 .1 .1"}))
    with pytest.raises(CpodError, match="unpack it"):
        read_labels(Path(archive))
