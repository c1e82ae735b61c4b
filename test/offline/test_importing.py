from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from label_files import HEIGHT, WIDTH, write_labels

from cpod_ros.offline.media import write_video
from cpod_ros.offline.pairing import read_attributes
from cpod_ros.recordings.annotation import SOURCE_KIND
from cpod_ros.recordings.bag import open_bag

CAR = ("car", 10.0, 20.0, 110.0, 90.0)


def write_photos(folder, *names):
    for name in names:
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.new("RGB", (WIDTH, HEIGHT)).save(Path(folder, name))


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["photos"], "photos"),
        (["photos", "--labels", "labels.json"], "photos"),
        (["photos", "--labels", "gt.txt"], "sequence"),
        (["gt.txt"], "sequence"),
        (["clip.mp4"], "sequence"),
    ],
)
def test_the_first_frame_says_what_was_imported(cpod, arguments, kind):
    write_photos("photos", "1.jpg", "2.jpg")
    for name in ("coco", "mot"):
        write_labels(name, {"1.jpg": [CAR], "2.jpg": [CAR]}, Path())
    with write_video(Path("clip.mp4"), 10) as video:
        for _ in range(2):
            video.add(np.zeros((HEIGHT, WIDTH, 3), np.uint8))
    cpod("import", *arguments, "-o", "bag")
    with open_bag(Path("bag")) as bag:
        first, *others = read_attributes(bag).values()
    assert first[SOURCE_KIND] == kind
    assert not any(SOURCE_KIND in attributes for attributes in others)
