from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpod_ros.core.boxes import Detections
from cpod_ros.margins.margins import Margins
from cpod_ros.support.errors import CpodError, MarginsError
from support.simulation import calibrated, stills


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    evidence, path = stills(np.random.default_rng(0), 400), tmp_path_factory.mktemp("m") / "m.yaml"
    margins = calibrated(evidence, score="adaptive", alpha="0.1,0.2", size_bands=(100.0,))
    margins.save(path)
    return path, margins, evidence.detections


@pytest.mark.parametrize(
    "resave", [str, lambda t: "\ufeff" + t.replace("\n", "\r\n"), lambda t: f"# Ours\n\n{t}\n\n"]
)
def test_a_saved_file_gives_the_same_boxes(saved, tmp_path, resave):
    path, margins, detections = saved
    (tmp_path / "m.yaml").write_bytes(resave(path.read_text()).encode())
    assert np.array_equal(
        Margins.load("m.yaml").apply(detections).xyxy, margins.apply(detections).xyxy
    )


def test_another_alpha_of_the_file_can_be_chosen(saved):
    path, margins, detections = saved
    assert "80%" in Margins.load(path, 0.2).promise
    assert (
        Margins(margins.contents, "car=0.2").apply(detections).xyxy[:, 2]
        < margins.apply(detections).xyxy[:, 2]
    ).all()
    with pytest.raises(MarginsError, match=r"has no alpha 0\.05 for car, only 0\.1, 0\.2"):
        Margins.load(path, 0.05)


def test_only_calibrated_classes_and_scores_get_a_safety_box(saved):
    boxes = Detections.named([[0, 0, 50, 50]] * 3, ["bus", " Car", "car"], [0.9, 0.9, 0.4])
    assert saved[1].apply(boxes).rows.tolist() == [1]
    assert saved[1].apply(boxes[:0]).xyxy.shape == (0, 4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: text.index("checksum")], "edited or cut off"),
        (lambda text: text.replace("alpha: 0.1", "alpha: 0.01"), "edited or cut off"),
        (lambda text: text.replace("version: 3", "version: 7"), "format version 7"),
        (
            lambda text: text.replace("score: adaptive", "score: magic"),
            "damaged at 'classes.car.score'",
        ),
        (lambda _: "", "not a margins file"),
        (lambda _: "- " * 10**5, "past the limit"),
        (lambda _: "a: &a [1]\nb: [*a, *a]", "aliases"),
        (lambda _: "#" * 5 * 2**20, "larger than the limit"),
    ],
)
def test_a_damaged_file_is_refused_by_name(saved, tmp_path, spoil, message):
    (tmp_path / "bad.yaml").write_text(spoil(saved[0].read_text()))
    with pytest.raises(CpodError, match=f"bad.yaml: .*{message}"):
        Margins.load("bad.yaml")


@given(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=6))
def test_fuzzed_files_are_refused_or_unchanged(saved, place, cut, insert):
    path, margins, _ = saved
    data, fuzzed = path.read_bytes(), path.with_name("fuzzed.yaml")
    at = int(place**3 * len(data))
    fuzzed.write_bytes(data[:at] + insert + data[at + cut :])
    with suppress(CpodError):
        assert Margins.load(fuzzed).contents == margins.contents
