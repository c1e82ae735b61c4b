from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.writer import FIRST_STAMP
from cpod_ros.dataset.pairing.by_stamp import read_attributes, read_recording
from cpod_ros.dataset.pairing.external_labels import ExternalLabels, sample_name
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.images.orientation import to_stored
from cpod_ros.images.video_writer import write_video
from cpod_ros.labels.annotation import IMAGE_NAME, SOURCE_KIND
from cpod_ros.support.errors import RecordingError
from support.label_files import FORMATS, HEIGHT, WIDTH, rows_of, write_files, write_labels

CAR = ("car", 10.0, 20.0, 110.0, 90.0)
NAMED = [name for name in FORMATS if "mot" not in name]


def write_photos(folder, *names, orientation=1):
    exif = PIL.Image.Exif()
    exif[274] = orientation
    for name in names:
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.new("RGB", (WIDTH, HEIGHT)).save(Path(folder, name), exif=exif)


def frames_of(bag, labels=None):
    """Each labelled image's boxes, from the bag or as --labels gives them."""
    external = ExternalLabels(labels, [Path(bag)]) if labels else None
    frames = read_recording(Path(bag), Topics(), external).frames
    return {frame.labels.attributes[IMAGE_NAME]: rows_of(frame.labels) for frame in frames}


def coco_of_size(width, height, box=CAR):
    path = write_labels("coco", {"a.jpg": [box]}, Path())
    path.write_text(path.read_text().replace('"file', f'"width":{width},"height":{height},"file'))
    return path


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


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_turns_back_as_pillow_turns_the_photo(orientation):
    photo = PIL.Image.new("L", (40, 20))
    photo.paste(255, (3, 5, 12, 9))
    photo.getexif()[274] = orientation
    shown = np.array([PIL.ImageOps.exif_transpose(photo).getbbox()], float)
    assert to_stored(shown, orientation, (40, 20)).tolist() == [[3, 5, 12, 9]]


@pytest.mark.parametrize(
    ("size", "box"), [((HEIGHT, WIDTH), ("car", 20, 250, 90, 350)), ((WIDTH, HEIGHT), CAR)]
)
def test_a_stated_size_shows_whether_the_photo_was_labelled_turned(cpod, size, box):
    write_photos("photos", "a.jpg", orientation=6)
    labels = coco_of_size(*size)
    cpod("import", "photos", "--labels", labels, "-o", "bag")
    assert frames_of("bag") == frames_of("bag", labels) == {"a.jpg": [box]}


@pytest.mark.parametrize(
    ("orientation", "write"),
    [
        (3, lambda: coco_of_size(WIDTH, HEIGHT)),
        (2, lambda: write_labels("csv", {"a.jpg": [CAR]}, Path())),
        (8, lambda: write_labels("yolo", {"a.jpg": [CAR]}, Path())),
        (6, lambda: write_labels("mot", {"a.jpg": [CAR]}, Path())),
        (6, lambda: coco_of_size(WIDTH, HEIGHT, ("car", 10, 400, 90, 600))),
    ],
)
def test_labels_that_may_be_of_the_turned_photo_are_refused(cpod, orientation, write):
    write_photos("photos", "a.jpg", orientation=orientation)
    labels, cause = write(), f"EXIF orientation {orientation}"
    assert cause in cpod("import", "photos", "--labels", labels, "-o", "bag", expect=2).err
    cpod("import", "photos", "--raw", "-o", "bag")
    with pytest.raises(RecordingError, match=cause):
        frames_of("bag", labels)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMED)
@pytest.mark.parametrize("renamed", ["{}_jpg.rf.0123abcd.jpg", "0a1b2c3d-{}.jpg"])
def test_a_file_that_a_tool_renamed_finds_its_image(cpod, name, renamed):
    write_photos("photos", "a.jpg")
    labels = write_labels(name, {renamed.format("a"): [CAR]}, Path("imported"))
    cpod("import", "photos", "--labels", labels, "-o", "bag")
    assert frames_of("bag") == frames_of("bag", labels) == {"a.jpg": [CAR]}
    sampled = renamed.format(sample_name(Path("bag"), FIRST_STAMP))
    assert frames_of("bag", write_labels(name, {sampled: [CAR]}, Path())) == {"a.jpg": [CAR]}


@pytest.mark.parametrize("name", ["a", sample_name(Path("bag"), FIRST_STAMP)])
def test_two_uploads_of_one_frame_are_refused(cpod, name):
    write_photos("photos", "a.jpg")
    cpod("import", "photos", "-o", "bag")
    labels = write_labels("coco", {f"{c * 8}-{name}.jpg": [CAR] for c in "ab"}, Path())
    with pytest.raises(RecordingError, match="copies of one frame"):
        frames_of("bag", labels)


def test_all_that_finds_no_partner_is_counted_once(cpod):
    write_photos("photos", "a.jpg", "b.jpg", ".ipynb_checkpoints/a.jpg", "__MACOSX/a.jpg", "c.gif")
    write_labels("coco", {"a.jpg": [CAR], "c.gif": [CAR, CAR]}, Path("photos"))
    done = cpod("import", "photos", "-o", "bag")
    assert "2 images, 1 labelled frames, 1 car labels" in done.out
    (warning,) = done.err.splitlines()
    for count in ("other types: 1 ", "hidden files: 2 ", "unlabelled: 1 ", "their boxes: 2 "):
        assert count in warning


def test_label_files_that_were_not_read_are_named(cpod):
    write_photos("photos", "a.jpg")
    write_files({"photos/result.json": "{}"})
    assert "--labels): 1 (first: result.json)" in cpod("import", "photos", "-o", "bag").err


def test_numbered_images_keep_their_frames_and_the_rest_is_counted(cpod):
    write_photos("photos", "000002.jpg", "000003.jpg", "000006.jpg")
    labels = write_labels("mot", {"1": [], "2": [CAR], "3": [], "4": [CAR]}, Path())
    done = cpod("import", "photos", "--labels", labels, "-o", "bag")
    assert frames_of("bag") == {"000002.jpg": [CAR], "000003.jpg": []}
    assert "frames without a picture: 3 " in done.err and "as unlabelled: 2 " in done.err


def test_numbered_labels_past_the_end_of_a_bag_are_refused(cpod, street):
    labels = write_labels("mot", dict.fromkeys(range(7), (CAR, CAR)), Path())
    done = cpod("calibrate", street.bags[0], "--model", street.model, "--labels", labels, expect=2)
    assert "lacks: 3 (first: frame 5); left out their boxes: 6 " in done.err
    assert "is about 7 frames, but" in done.err.splitlines()[-1]


def test_too_few_images_must_say_which_frames_they_are(cpod):
    labels = write_labels("mot", {"1": [], "2": [], "3": [CAR]}, Path())
    write_photos("named", "frame_000001.jpg", "frame_000003.jpg")
    cpod("import", "named", "--labels", labels, "-o", "bag")
    assert frames_of("bag") == {"frame_000001.jpg": [], "frame_000003.jpg": [CAR]}
    write_photos("unnamed", "a.jpg", "c.jpg")
    refused = cpod("import", "unnamed", "--labels", labels, "-o", "bag", expect=2)
    assert "has only 2 images" in refused.err


def test_a_name_that_two_bags_have_is_refused(cpod):
    write_photos("photos", "a.jpg")
    bags, labels = [Path("one"), Path("two")], write_labels("coco", {"a.jpg": [CAR]}, Path())
    for bag in bags:
        cpod("import", "photos", "-o", bag)
    external = ExternalLabels(labels, bags)
    read_recording(bags[0], Topics(), external)
    with pytest.raises(RecordingError, match=r"two: has an image named a, and so has one"):
        read_recording(bags[1], Topics(), external)


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n", "\r\r\n", "\n  "])
@pytest.mark.parametrize(("length", "case"), [("5", str), ("5.0", str.upper), ('"5"', str)])
def test_a_sequences_side_files_may_have_any_line_end_and_case(cpod, end, length, case):
    files = {
        f"seq/seqinfo.{case('ini')}": [
            "[Sequence]",
            "frameRate=25",
            f"seqLength={length}",
            "imWidth=640",
        ],
        "seq/gt/gt.txt": ["1,1,10,20,30,40,1,1,1", "# 2,1,10,20,30,40", "2,1,10,20,30,40,1,2,1"],
        f"seq/gt/labels.{case('txt')}": ["bus", "tram"],
    }
    write_files({name: end.join([*lines, ""]) for name, lines in files.items()})
    done = cpod("import", "seq", "-o", "bag")
    assert "5 frames, 5 labelled frames, 1 bus labels, 1 tram labels" in done.out


@pytest.mark.parametrize(
    ("names", "frames"),
    [(["1.jpg", "2.jpg"], {"2.jpg": [CAR]}), (["a.jpg", "b.jpg"], {"a.jpg": [], "b.jpg": [CAR]})],
)
def test_a_frame_column_names_images_or_else_counts_them(cpod, names, frames):
    write_photos("photos", *names)
    labels = write_files({"a.csv": "frame,class,x1,y1,x2,y2\n2,car,10,20,110,90"})
    cpod("import", "photos", "--labels", labels, "-o", "bag")
    assert frames_of("bag") == frames_of("bag", labels) == frames
