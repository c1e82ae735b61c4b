from pathlib import Path

import pytest

from cpod_ros.core.class_lists import read_class_names, read_names_by_number
from cpod_ros.support.errors import CpodError


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("coco.names", "person\nno\ntraffic light\n"),
        ("classes.txt", "\ufeffperson \r\nno\r\ntraffic light\r\n\r\n\r\n"),
        ("classes.txt", "person\r\r\nno\r\r\ntraffic light\r\r\n"),
        ("classes.txt", "person  # also riders\nno\ntraffic light\n# the end\n"),
        ("classes.txt", "0: person\n1: no\n2: traffic light"),
        ("classes.txt", '"person",\n"no",\n"traffic light"'),
        ("data.yaml", "names: [person, no, traffic light]"),
        ("data.yml", "# classes\nnames:\n  2: traffic light\n\n  0: person\n  1: no"),
    ],
)
def test_names_keep_their_numbers(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_class_names(tmp_path / name) == ["person", "no", "traffic light"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("classes.txt", "# classes\nperson\ncar", "the line '# classes' may or may not count"),
        ("classes.txt", "person\n#bus\ncar", "the line '#bus'"),
        ("classes.txt", "Names\nperson\ncar", "the line 'Names'"),
        ("classes.txt", "\ncar\nbus", "a blank line"),
        ("classes.txt", "person\n\ncar\nbus", "a blank line"),
        ("classes.txt", "person, car, bus", "on one line"),
        ("classes.txt", "\n", "has no class names"),
        ("data.yaml", "names: person, car, bus", "needs a list"),
        ("data.yaml", "names: [[person, car]]", "needs a list"),
        ("data.yaml", "names: {person: 0}", "needs a list"),
        ("data.yaml", "names: [person", "not valid YAML"),
        ("data.yaml", "names:\n- person\n-\n- car", "class 1 has no name"),
    ],
)
def test_a_list_that_could_shift_its_names_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(CpodError, match=f"{name}: .*{message}"):
        read_class_names(tmp_path / name)


def test_labels_may_use_numbers_with_gaps(tmp_path):
    (tmp_path / "data.yaml").write_text("names: {0: person, 2: car}")
    assert read_names_by_number(tmp_path / "data.yaml") == {0: "person", 2: "car"}


def test_darknets_own_list(shared):
    names = read_class_names(shared / "models" / "darknet" / "coco.names")
    assert (len(names), names[0], names[-1]) == (80, "person", "toothbrush")


@pytest.mark.parametrize("level", ["[", "- "])
def test_yaml_that_is_nested_too_deeply_is_refused(level):
    Path("deep.yaml").write_text(level * 200_000)
    with pytest.raises(CpodError, match=r"not valid YAML.*nest"):
        read_class_names(Path("deep.yaml"))
