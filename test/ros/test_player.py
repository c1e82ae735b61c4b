import subprocess
import sys
from pathlib import Path

from cpod_ros.bags import types
from cpod_ros.bags.writer import write_bag
from cpod_ros.images.encodings import RawImage
from cpod_ros.messages.cdr import Header
from cpod_ros.ros.availability import child_environment


def test_play_counts_the_messages_that_it_cannot_send():
    with write_bag(Path("b")) as bag:
        for stamp in (1, 2, 3):
            bag.image(Header(stamp, "camera"), RawImage(1, 1, "bgr8", False, 3, b"abc"))
        for stamp in (1, 2):
            bag.write("/labels", types.BOXES, stamp, b"\0\1\0\0")
    command = [sys.executable, "-m", "cpod_ros.cli.main", "play", "b", "--wait", "0"]
    done = subprocess.run(command, env=child_environment(), capture_output=True, text=True)
    assert done.stdout == "Played 3 frames; skipped 2 damaged messages\n"
    assert "WARNING: b: left out messages: 2 (first: on /labels" in done.stderr
