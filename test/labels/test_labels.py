import json
import resource
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpod_ros.labels import reading
from cpod_ros.labels.any_format import read_labels
from cpod_ros.labels.parsing import json_file
from cpod_ros.ros.availability import child_environment
from cpod_ros.support.errors import CpodError
from support.label_files import FORMATS, write_labels

LABELS = {
    "a.jpg": [],
    "b.jpg": [("car", 10.5, 20.25, 110.0, 90.0), ("person", 300.0, 8.0, 330.5, 99.0)],
    "c.jpg": [],
    "d.jpg": [("car", 1.0, 2.0, 30.0, 40.0)],
}
HEADER = "image,class,x1,y1,x2,y2\n"


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_boxes(tmp_path, name):
    found = read_labels(write_labels(name, LABELS, tmp_path))
    frame = (found.named["b"] if found.named else found.numbered[1]).in_pixels((640, 360), "")
    assert frame.boxes.classes == ["car", "person"]
    assert np.allclose(frame.boxes.xyxy, [box[1:] for box in LABELS["b.jpg"]])
    assert not found.named or [len(found.named[key].boxes) for key in "abcd"] == [0, 2, 0, 1]


def test_crowds_flags_and_dont_care_are_ignore_regions(tmp_path):
    coco = json.loads(FORMATS["coco"](LABELS)["labels.json"])
    coco["annotations"][0]["iscrowd"] = 1
    texts = {
        "a.json": json.dumps(coco),
        "mot.txt": "1,1,5,5,9,9,0,-1,-1,-1\n1,2,5,5,9,9,1,-1,-1,-1",
        "kitti.txt": "0 -1 DontCare -1 -1 -10 1 1 9 9 -1 -1 -1 -9 -9 -9 -9\n"
        "0 1 Pedestrian 0 0 0 1 1 9 9 2 1 4 3 1.6 20 1.5708",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
        found = read_labels(tmp_path / name)
        frame = found.named["b"] if found.named else found.numbered[0]
        assert frame.boxes.classes == ["ignore", "person"]
    assert frame.positions.table[1] == pytest.approx([3, 1.6, 18, 0.5], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "image,class,x,y,w,h\na,car,1,2,3,4", "a corner or the centre"),
        ("a.csv", HEADER + "a,car,1,5,2,5,30,5,40,5", "line 2: has 10 columns"),
        (
            "a.csv",
            HEADER.replace(",", ";") + "a;car;1,5;2;1.234;40",
            "'1.234' in column 5 is not a plain number",
        ),
        ("a.csv", HEADER + "a,car,50,2,30,40", "line 2: a car box has a negative width"),
        ("a.csv", HEADER + "a,car,1,2,30,40\nb,car,1,2,,40", "line 3"),
        ("a.txt", "#N/A,1,5,5,9,9,1\n1,1,5,5,9,9,1", "line 1"),
        ("a.txt", "0,1,5,5,9,9,1,-1,-1,-1", "frame 0 is outside 1"),
        (
            "a.json",
            '[{"name": "a", "labels": [{"category": "car", "box2d": {"x1": 1}}]}]',
            "0.labels.0.box2d.y1",
        ),
        ("a.json", '[{"name": "a.jpg"}, {"name": "x/A.png"}]', "two images by the name a"),
        ("a.json", "[]", "has no labels"),
        ("a.xml", "<project/>", "neither Pascal VOC nor CVAT"),
        ("a.json", '{"images": [{"id": 1, "file_name": "a"}]}', "has no 'annotations'"),
        ("a.json", '[{"name": "a"},\n{"name": "b"}', "cut off at line 2"),
        ("a.json", '[{"name": "a"}]\n[{"name": "b"}]', "text follows the end at line 2"),
    ],
)
def test_what_is_ambiguous_or_wrong_names_the_file_and_the_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(CpodError, match=f"{name}.*{message}"):
        read_labels(tmp_path / name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("deep.json", "[" * 10**6, "recursion limit"),
        ("deep.xml", "<annotation>" * 10**6, "nested more than 32"),
        ("entities.xml", '<!DOCTYPE a [<!ENTITY b "bb">]><a>&b;</a>', "not valid XML"),
        ("crowded.txt", "1,1,5,5,9,9,1,-1,-1,-1\n" * 10_001, "the limit is 10,000"),
        ("long.txt", "999999999,1,5,5,9,9,1,-1,-1,-1", "outside 1 to 2,000,000"),
        ("entry.json", '[{"name": [' + "0," * 10**7 + "0]}]", "larger than the limit of 16 MB"),
        ("entry.xml", "<annotations><image>" + "<a/>" * 5 * 10**6, "500,000 elements"),
        ("text.xml", "<annotations><image>" + "text" * 5 * 10**6, "the limit of 16 MB"),
        ("lines.txt", "1,1,5,5,9,9\n" * 2_500_001, "the limit of 2,500,000 lines"),
        ("line.txt", "1," * 10**7, "longer than the limit of 1 MB"),
        ("huge.json", None, "larger than the limit"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_input_past_a_limit_is_refused_under_caps_on_memory_and_time(tmp_path, name, text, message):
    with (tmp_path / name).open("w") as file:
        file.write(text) if text else file.truncate(10**10)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    command = [sys.executable, "-m", "cpod_ros.cli.main", "import", name, "-o", "bag"]
    environment = child_environment() | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, preexec_fn=cap, env=environment, capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_stops_at_the_limit_of_memory(tmp_path, monkeypatch, name):
    monkeypatch.setattr(reading, "MAX_MEMORY", 2000)
    with pytest.raises(CpodError, match="MB of memory"):
        read_labels(write_labels(name, LABELS, tmp_path))


@pytest.mark.parametrize("name", ["coco", "bdd100k", "label_studio"])
def test_json_longer_than_its_window_gives_the_same_boxes(tmp_path, monkeypatch, name):
    monkeypatch.setattr(json_file, "MAX_ENTRY", 400)
    monkeypatch.setattr(json_file, "CHUNK", 7)
    labels = {f"{n}é.jpg": [("car", n, 2.0, 300.0, 40.0)] for n in range(50)}
    found = read_labels(write_labels(name, labels, tmp_path)).named.values()
    lefts = [frame.in_pixels((640, 360), "").boxes.xyxy[0, 0] for frame in found]
    assert lefts == pytest.approx(range(50))


def test_json_as_python_writes_it_may_hold_nan_and_long_ids(tmp_path):
    document = {
        "annotations": [{"image_id": 10**30, "category_id": 1, "bbox": [1, 2, 3, 4]}],
        "images": [{"id": 10**30, "file_name": "a.jpg", "date_captured": float("nan")}],
        "categories": [{"id": 1, "name": "car"}],
    }
    (tmp_path / "a.json").write_text(json.dumps(document, indent=2))
    assert read_labels(tmp_path / "a.json").named["a"].boxes.xyxy.tolist() == [[1, 2, 4, 6]]


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMATS)
@given(st.floats(0, 1), st.integers(0, 12), st.text('0123456789-.,;e"[]{}<>/ \n\0:nul', max_size=6))
def test_fuzzed_labels_give_boxes_or_a_clear_error(work, name, place, cut, insert):
    path = write_labels(name, LABELS, work / "fuzzed" / name)
    file = next(path.glob("b.*")) if path.is_dir() else path
    data = file.read_bytes()
    at = int(place * len(data))
    file.write_bytes(data[:at] + insert.encode() + data[at + cut :])
    with suppress(CpodError):
        found = read_labels(path)
        assert all(
            np.isfinite(f.boxes.xyxy).all() for f in (found.named or found.numbered).values()
        )
