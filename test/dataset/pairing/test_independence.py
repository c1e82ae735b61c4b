"""Frames and bags count as independent only on evidence, or on the user's word."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from cpod_ros.bags.writer import write_bag
from cpod_ros.dataset.pairing.by_stamp import read_recording
from cpod_ros.dataset.pairing.drives import places_of
from cpod_ros.dataset.pairing.topics import Topics
from cpod_ros.labels.annotation import Annotation
from cpod_ros.margins.margins import Margins
from cpod_ros.messages.cdr import BoxMessage, Header
from support.simulation import stills, write_evidence
from support.studies.independence import stamped
from support.traffic import Traffic, traffic, write_traffic

RECORDED = ("--detections-topic", "/detections")


def pieces(count, frames, period_s=0.1, gap_s=0.0):
    """Bags of `frames` frames each, with `gap_s` more than a period between them."""
    rng, bags = np.random.default_rng(0), []
    for number in range(count):
        evidence = stills(rng, frames)
        seconds = (number * frames + np.arange(frames)) * period_s + number * gap_s
        bags.append(write_evidence(Path(f"bag_{number}"), stamped(evidence, seconds)))
    return bags


def contents(cpod, *arguments):
    cpod("calibrate", *arguments, *RECORDED)
    return Margins.load("margins.yaml").contents


@pytest.mark.slow
@pytest.mark.parametrize(
    ("period_s", "gap_s", "recordings"),
    [
        (0.1, 0, 1),
        (0.1, 3, 1),
        (0.1, -0.2, 1),
        (10, 0, 1),
        (0.1, 6, 1),
        (0.1, 300, 1),
        (0.1, 900, 12),
        (0.1, -0.5, 12),
    ],
)
def test_bags_that_follow_on_are_one_recording(cpod, period_s, gap_s, recordings):
    made = contents(cpod, *pieces(12, 5, period_s, gap_s))
    assert (made.recordings, made.exact) == (recordings, recordings == 12)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["--unit", "recording"], ["--confidence", 0.95]])
def test_a_split_drive_still_calibrates_but_is_never_exact(cpod, flags):
    made = contents(cpod, *pieces(30, 2), *flags)
    assert not made.exact and "count as one recording" in made.exactness


def test_the_user_may_know_that_bags_soon_after_each_other_are_other_drives(cpod):
    bags = pieces(12, 5, gap_s=60)
    assert "--frames drives" in contents(cpod, *bags).exactness
    assert contents(cpod, *bags, "--frames", "drives").recordings == 12


def clip(name, drive, frames, moved=0.0):
    """Each starts at the same stamp, as imported ones do."""
    part = Traffic(drive.truth[frames], drive.detected[frames] + moved, drive.is_found[frames])
    return write_traffic(Path(name), part)


def test_clips_whose_labels_go_on_are_one_recording(cpod):
    slow = traffic(np.random.default_rng(0), 1)
    moved = np.arange(90)[:, None, None] * np.array([4.0, 0, 4, 0])
    drive = Traffic(slow.truth + moved, slow.detected + moved, np.ones((90, 2), bool))
    bags = [clip(f"clip_{start}", drive, slice(start, start + 30)) for start in (0, 30, 60)]
    assert contents(cpod, *bags).recordings == 1


@pytest.mark.parametrize("start", [0, 8])
def test_a_drive_that_comes_again_with_other_boxes_counts_once(cpod, start):
    drive = traffic(np.random.default_rng(0), 20)
    bags = clip("a", drive, slice(12)), clip("b", drive, slice(start, start + 12), moved=0.5)
    made = contents(cpod, *bags)
    assert (made.recordings, made.frames) == (1, start + 12)


def test_a_bag_without_labels_joins_those_around_it(cpod):
    bags = pieces(3, 100)
    write_evidence(bags[1], _later(stills(np.random.default_rng(1), 100), 10), with_labels=False)
    made = contents(cpod, *bags)
    assert (made.recordings, made.source.unlabelled_bags) == (1, ["bag_1"])


def _later(evidence, seconds):
    frames = replace(evidence.frames, stamp=evidence.frames.stamp + seconds * 10**9)
    return replace(evidence, frames=frames)


@pytest.mark.parametrize(
    "flags", [[], ["--confidence", 0.95], ["--unit", "frame", "--confidence", 0.95]]
)
def test_recorded_boxes_far_apart_are_stills_only_on_the_users_word(cpod, flags):
    bags = pieces(1, 60, period_s=2)
    made = contents(cpod, *bags, *flags)
    assert not made.exact and "--frames stills" in made.exactness
    made = contents(cpod, *bags, *flags, "--frames", "stills")
    assert made.exact and "your word" in made.exactness


def imported(cpod, name, pictures):
    Path(name).mkdir()
    for index, picture in enumerate(pictures):
        small = (128 + 30 * picture).clip(0, 255).astype(np.uint8)
        cv2.imwrite(f"{name}/{index}.png", cv2.resize(small, (64, 36)))
    cpod("import", name, "-o", f"{name}_bag")
    return read_recording(Path(f"{name}_bag"), Topics(), None, with_labels=False)


def scenes(count, likeness):
    """Each has this correlation with the one before."""
    rng = np.random.default_rng(0)
    pictures = [rng.normal(size=(9, 16))]
    while len(pictures) < count:
        pictures.append(likeness * pictures[-1] + rng.normal(0, (1 - likeness**2) ** 0.5, (9, 16)))
    return pictures


@pytest.mark.parametrize(
    ("count", "likeness", "kind"),
    [(40, 0, "photos"), (40, 0.4, "unknown"), (40, 0.99, "video"), (4, 0, "unknown")],
)
def test_photos_are_independent_only_if_neighbours_are_strangers(cpod, count, likeness, kind):
    assert imported(cpod, "set", scenes(count, likeness)).footage.kind == kind


def test_a_videos_frames_are_no_photos_once_shuffled(cpod):
    shuffled = np.random.default_rng(0).permutation(scenes(60, 0.9))
    assert imported(cpod, "set", shuffled).footage.kind == "unknown"


def test_imported_clips_of_one_busy_place_are_one_recording_unless_the_user_knows_better(cpod):
    film = scenes(20, 0.85)
    clips = [imported(cpod, "clip0", film[:10]), imported(cpod, "clip1", film[10:])]
    for are_drives, count in ((False, 1), (True, 2)):
        assert len({place.drive for place in places_of(clips, are_drives).values()}) == count


def test_imported_clips_of_one_video_are_one_recording(cpod):
    film = scenes(20, 0.995)
    clips = [
        imported(cpod, f"clip{n}", p)
        for n, p in enumerate([film[:10], film[10:], np.negative(film)])
    ]
    first, second, other = (places_of(clips)[clip.path] for clip in clips)
    assert first.drive == second.drive != other.drive and second.shift == 10**9


def test_bags_follow_on_though_the_detector_is_silent_around_each_cut(cpod):
    rng, bags = np.random.default_rng(0), [Path(f"bag_{number}") for number in range(12)]
    for number, path in enumerate(bags):
        with write_bag(path) as bag:
            for tick in range(300):
                header = Header((1000 + 300 * number + tick) * 10**8, "camera")
                bag.resolution(header, (2000, 800))
                if 100 <= tick < 110:
                    frame = stills(rng, 1)
                    bag.labels(header, Annotation(frame.truths, [""]))
                    bag.boxes("/detections", BoxMessage(header, frame.detections, [""]))
    made = contents(cpod, *bags)
    assert (made.recordings, made.exact) == (1, False)
