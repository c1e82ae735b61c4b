import os
import resource
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest

from cpod_ros.images.media import read_video
from cpod_ros.ros.availability import child_environment
from cpod_ros.support.errors import CpodError
from cpod_ros.support.files import staged, together, write_atomically
from cpod_ros.support.text import printable
from support.bag_files import contents
from support.simulated_bags import RECORDED, simulated_bag

ODD_NAMES = {
    "uri": "Run #2 ?a=1 %41 %03d: x",
    "controls": "two\nlines\x1b[8m",
    "bytes": os.fsdecode(b"caf\xe9"),
    "long": "é" * 125,
    "deep": "/".join(["d" * 200] * 4),
}


def python(code, **more):
    start = "import os; from pathlib import Path; from cpod_ros.support.files import *\n"
    command = [sys.executable, "-c", start + code]
    return subprocess.run(command, env=child_environment(), check=False, **more)


@contextmanager
def room_for(size):
    """Stands in for a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ODD_NAMES)
def test_any_legal_path_is_an_ordinary_one(street, cpod, kind):
    folder = Path(ODD_NAMES[kind])
    bag, video, junit = (folder / f"{folder.name}{end}" for end in ("", ".mp4", ".xml"))
    replay = ["replay", "--model", street.model, "--margins", street.margins]
    for _ in range(2):
        said = cpod(*replay, street.held_out, "--video", video, "-o", folder / "golden").out
    assert "\x1b" not in said
    assert "8 images" in cpod("import", video, "-o", bag).out
    assert len(contents(bag)) == 8
    cpod(*replay, bag, "--expect", folder / "golden", "--junit", junit, expect=1)
    assert printable(bag.name) in junit.read_text()
    part = next(bag.glob("*.db3")).rename(folder / f"{folder.name}.db3")
    assert len(contents(part)) == 8
    assert {path.name for path in Path().iterdir()} == {folder.parts[0]}
    assert not list(folder.glob(".*"))


def test_an_image_with_a_stray_byte_in_its_name_is_imported(cpod):
    Path(f"{ODD_NAMES['bytes']}.png").write_bytes(cv2.imencode(".png", np.zeros((8, 8), "u1"))[1])
    cpod("import", ".", "-o", "bag")
    assert rb"caf\xe9.png" in Path("bag/bag.db3").read_bytes()


def test_text_with_a_stray_byte_is_written_as_utf8():
    write_atomically(Path("x"), f"é {ODD_NAMES['bytes']}\n")
    assert Path("x").read_text("utf-8") == "é caf\\xe9\n"


def test_a_link_is_written_through_and_the_mode_is_kept():
    Path("link").symlink_to("deep/x")
    write_atomically(Path("link"), "first")
    Path("deep/x").chmod(0o600)
    write_atomically(Path("link"), "second")
    assert Path("link").is_symlink() and Path("deep/x").read_text() == "second"
    assert stat.S_IMODE(Path("deep/x").stat().st_mode) == 0o600
    Path("loop").symlink_to("loop")
    with pytest.raises(CpodError, match="loop: cannot be written"):
        write_atomically(Path("loop"), "")


def test_a_pipe_and_standard_output_are_written_into():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(Path("pipe"), "through")
    assert os.read(reader, 99) == b"through" and Path("pipe").is_fifo()
    os.close(reader)
    Path("stdout").symlink_to("/dev/fd/1")
    code = "print(1); write_atomically(Path('stdout'), '2\\n'); print(3)"
    with Path("log").open("w") as log:
        python(code, stdout=log)
    assert Path("log").read_bytes() == python(code, capture_output=True).stdout == b"1\n2\n3\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        *(f"replay BAG MODEL MARGINS --video out.{end}" for end in ("mp4", "avi", "mkv", "mov")),
        "replay BAG MODEL MARGINS -o out",
        "model optimize ONNX --classes car -o out",
        "bench MODEL --frames 1 --json out",
    ],
)
def test_a_full_disk_is_one_line_and_keeps_the_earlier_output(street, cpod, line):
    given = {"BAG": street.held_out, "ONNX": street.model, "MODEL": f"--model={street.model}"}
    given["MARGINS"] = f"--margins={street.margins}"
    command = [given.get(word, word) for word in line.split()]
    cpod(*command)
    before = files()
    size = max(map(len, before.values()))
    for room in (size // 2, size - 60):
        with room_for(room):
            said = cpod(*command, expect=2).err
        assert said.splitlines()[-1].startswith(f"error: {command[-1]}: cannot be written (")
        assert files() == before


def test_a_full_disk_leaves_no_half_of_a_sample(street, cpod):
    with room_for(1000):
        said = cpod("sample", street.held_out, "-o", "todo", expect=2).err
    assert said == "error: todo: cannot be written (File too large)\n"
    assert not list(Path().iterdir())


def test_everything_is_synced_before_it_is_in_place(monkeypatch):
    synced = {}
    monkeypatch.setattr(os, "fsync", lambda f: synced.update({os.fstat(f).st_ino: out.exists()}))
    with staged(out := Path("out")) as draft:
        (draft / "images").mkdir(parents=True)
        (draft / "images" / "a").touch()
    paths = (out / "images" / "a", out / "images", out, Path())
    assert [synced[path.stat().st_ino] for path in paths] == [False, False, False, True]


def test_the_draft_of_a_killed_run_is_removed_but_never_a_live_one():
    with staged(Path("live")) as draft:
        draft.write_text("live")
        python("with staged(Path('x')) as draft: draft.touch(); os.kill(os.getpid(), 9)")
        assert len(list(Path().glob(".cpod-*"))) == 2
        write_atomically(Path("other"), "other")
        assert len(list(Path().glob(".cpod-*"))) == 1
    assert files() == {Path("live"): b"live", Path("other"): b"other"}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_stops_between_its_renames_loses_nothing(stop):
    Path("bag").mkdir()
    Path("bag/a").write_text("earlier")
    python(
        f"import signal; signal.signal(2, signal.default_int_handler)\n"
        f"Path.replace = lambda *_: signal.raise_signal({int(stop)})\n"
        "with staged(Path('bag')) as draft: draft.mkdir()",
        capture_output=True,
    )
    assert Path("bag").exists() == (stop == signal.SIGINT)
    write_atomically(Path("other"), "")
    assert files() == {Path("bag/a"): b"earlier", Path("other"): b""}


@pytest.mark.parametrize("end", ["mp4", "avi", "mkv", "mov"])
def test_a_video_has_every_frame(street, cpod, end):
    flags = ("--model", street.model, "--margins", street.margins)
    cpod("replay", street.held_out, *flags, "--video", f"v.{end}")
    assert len(list(read_video(Path(f"v.{end}"), raw=True))) == 8


def test_outputs_written_together_appear_only_at_the_end():
    with together():
        write_atomically(Path("a"), "new")
        assert not Path("a").exists()
    assert files() == {Path("a"): b"new"}


def test_a_disk_that_fills_up_midway_leaves_margins_and_evidence_as_they_were(cpod):
    command = ["calibrate", simulated_bag("b"), *RECORDED, "--hold-out", 0.3]
    cpod(*command)
    before = files()
    with room_for(len(before[Path("margins.html")]) // 2):
        assert "margins.html: cannot be written" in cpod(*command, "--alpha", 0.5, expect=2).err
    assert files() == before


def test_text_never_replaces_a_model():
    Path("m.onnx").write_bytes(b"weights")
    with pytest.raises(CpodError, match="is a model"):
        write_atomically(Path("m.onnx"), "{}")
    assert Path("m.onnx").read_bytes() == b"weights"
