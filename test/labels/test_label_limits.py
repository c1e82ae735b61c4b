"""A file past a limit is refused by a count, before any box is parsed."""

from pathlib import Path

import pytest

from cpod_ros.labels import census
from cpod_ros.labels.annotation import Label
from cpod_ros.labels.any_format import read_labels
from cpod_ros.support.errors import CpodError
from support.label_files import FORMATS, write_labels

CAR = ("car", 10.0, 20.0, 110.0, 90.0)
LABELS = {f"{number}.jpg": [CAR] * 4 for number in range(10)}
EXACTLY = 40 + 10 * census.OBJECTS_A_FRAME


def forbid_boxes(monkeypatch):
    monkeypatch.setattr(Label, "__new__", lambda *_: pytest.fail("a box was parsed"))


@pytest.mark.parametrize("name", FORMATS)
def test_too_many_objects_are_refused_unread_and_just_enough_are_read(monkeypatch, name):
    path = write_labels(name, LABELS, Path())
    monkeypatch.setattr(census, "MAX_OBJECTS", EXACTLY)
    found = read_labels(path)
    assert len(found.named or found.numbered) == 10
    monkeypatch.setattr(census, "MAX_OBJECTS", EXACTLY - 1)
    forbid_boxes(monkeypatch)
    with pytest.raises(CpodError, match=f"{path}: has at least 40 objects in 10 frames"):
        read_labels(path)


@pytest.mark.parametrize("name", ["coco", "bdd100k", "cvat", "mot", "csv", "spreadsheet"])
def test_a_crowded_last_frame_is_refused_unread(monkeypatch, name):
    path = write_labels(name, LABELS | {"last.jpg": [CAR] * 10_001}, Path())
    forbid_boxes(monkeypatch)
    with pytest.raises(CpodError, match="a frame has 10,001 boxes; the limit is 10,000"):
        read_labels(path)


def test_a_frame_is_counted_across_chunks_and_never_too_high(monkeypatch):
    Path("a").write_text("FooFoooooooooooFo")
    monkeypatch.setattr(census, "MAX_BOXES", 0)
    for size in range(1, 20):
        monkeypatch.setattr(census, "CHUNK", size)
        assert census.census_of_frames(Path("a"), b"f", [b"o"]) == (3, 14, 11)
