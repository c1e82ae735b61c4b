import struct
from pathlib import Path

import cv2
import numpy as np

from cpod_ros.images.encodings import decode
from cpod_ros.images.media import read_video
from cpod_ros.images.video_writer import write_video
from support.crowded_street import drive
from support.label_files import write_labels


def test_videos_and_image_folders_are_imported_and_told_apart(street, cpod):
    from cpod_ros.dataset.pairing.by_stamp import read_recording
    from cpod_ros.dataset.pairing.topics import Topics

    with write_video(Path("clip.mp4"), 20) as film:
        for frame in drive(1, 6):
            film.add(frame.image)
    assert "6 images" in cpod("import", "clip.mp4", "-o", "video").out
    assert "640x360 jpeg at 20 Hz" in cpod("inspect", "video").out
    Path("stills").mkdir()
    rng = np.random.default_rng(0)
    for index in range(5):
        cv2.imwrite(
            f"stills/{index}.PNG",
            cv2.resize(rng.integers(256, size=(5, 9, 3), dtype=np.uint8), (640, 360)),
        )
    write_labels(
        "yolo",
        {f"{i}.png": [("car", 100 * i, 5, 100 * i + 50, 60)] for i in range(4)},
        Path("stills"),
    )
    assert "5 images, 4 labelled frames" in cpod("import", "stills", "--raw", "-o", "bag").out
    assert read_recording(street.held_out, Topics(), None).footage.kind == "video"


def test_a_phones_video_is_read_upright_as_a_player_shows_it():
    with write_video(Path("flat.mp4"), 10) as film:
        film.add(next(drive(1, 1)).image)
    data = bytearray(Path("flat.mp4").read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 2**16, 0, -(2**16), 0)  # a quarter turn
    Path("phone.mp4").write_bytes(data)
    (flat,), (turned,) = (read_video(Path(name), raw=True) for name in ("flat.mp4", "phone.mp4"))
    assert np.array_equal(decode(turned.image).pixels, np.rot90(decode(flat.image).pixels, -1))
