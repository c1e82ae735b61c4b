import os
from pathlib import Path

import pytest

from cpod_ros.bags.writer import write_bag
from cpod_ros.core.boxes import Detections
from cpod_ros.messages.cdr import BoxMessage, Header
from cpod_ros.support import progress
from cpod_ros.support.errors import CpodError, one_line
from cpod_ros.support.text import printable


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("car\x1bc\x9b8m\x07", r"car\x1bc\x9b8m\x07"),
        ("a\r\n\tb\u202e", r"a\r\n\tb\u202e"),
        (Path(os.fsdecode(b"caf\xe9")), r"caf\xe9"),
        ("Fußgänger  α 行人", "Fußgänger  α 行人"),
    ],
)
def test_control_characters_and_stray_bytes_become_text(text, shown):
    assert printable(text) == printable(shown) == one_line(CpodError(text)) == shown


def test_tables_warnings_and_errors_show_escape_codes_as_text(cpod):
    with write_bag(Path("b\x1bc")) as bag:
        boxes = Detections.named([[1, 2, 3, 4]], ["car\x1b[8m"])
        bag.boxes("/topic\x1b]0;", BoxMessage(Header(1, "camera"), boxes, [""]))
    Path("b\x1bc/metadata.yaml").unlink()
    said = cpod("inspect", "b\x1bc", "no\x1b\nbag", expect=2)
    assert all(text in said.out for text in (r"b\x1bc", r"/topic\x1b]0;", r"car\x1b[8m"))
    warning, error = said.err.splitlines()
    assert warning.startswith(r"WARNING: b\x1bc: ") and error.startswith(r"error: no\x1b\nbag: ")
    assert "\x1b" not in said.out + said.err


def test_a_progress_bar_shows_escape_codes_as_text():
    assert progress.progress([], "Reading \x1bc").desc == r"Reading \x1bc"
