"""Damaged pictures withdraw the promise within half a second, and clean ones leave it on."""

from pathlib import Path

import numpy as np
import pytest

from cpod_ros import Detector, Margins, calibrate, replay
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.core.appearance import COLUMNS, ROWS, Appearance
from cpod_ros.demo.recording import record_journey, write_model
from cpod_ros.images.encodings import CompressedImage
from cpod_ros.messages.cdr import Header
from cpod_ros.monitors.blinded import BlindnessMonitor
from cpod_ros.monitors.picture import PictureMonitor, fit_picture
from cpod_ros.step.from_images import ImagePipeline
from support import damage
from support.studies.monitors import (
    DAMAGED,
    FAULTS,
    HEALTHY,
    causes,
    journey_frames,
    jpeg,
    seconds_to_catch,
)
from support.video_encoder import encode

DAYS = [seed for seed in range(30) if np.random.default_rng(seed).random() < 0.5]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    """From a few short drives by day."""
    folder = tmp_path_factory.mktemp("days")
    detector = Detector(write_model(folder / "street.onnx"))
    bags = [record_journey(folder / f"drive_{seed}", seed, 4) for seed in DAYS[1:]]
    return ImagePipeline(detector, calibrate(bags, detector, "car"))


@pytest.fixture(scope="module")
def clip():
    return journey_frames(DAYS[0], HEALTHY + DAMAGED)


def with_contents(pipeline, **changes):
    margins = Margins(pipeline.margins.contents.model_copy(update=changes))
    return ImagePipeline(pipeline.detector, margins)


@pytest.mark.parametrize("name", FAULTS)
def test_each_kind_of_damage_is_caught(pipeline, clip, name):
    assert seconds_to_catch(pipeline, clip, name, 10) <= 0.5


@pytest.mark.parametrize("name", ["hand, whole", "paper, left half", "one frame, under a clock"])
def test_margins_that_know_no_pictures_still_catch_the_worst(pipeline, clip, name):
    assert seconds_to_catch(with_contents(pipeline, picture=None), clip, name, 10) <= 0.5


def test_a_clean_drive_is_calm_also_at_rest_and_when_each_frame_comes_three_times(pipeline, clip):
    rng = np.random.default_rng(0)
    at_rest = [damage.noisy(clip[-1], rng, 0.7) for _ in range(10)]
    thrice = [image for image in clip[:5] for _ in range(3)]
    assert not any(causes(pipeline, map(jpeg, [*thrice, *clip[5:], *at_rest]), 10))


def test_a_small_block_that_is_blank_for_a_moment_is_no_cover(pipeline, clip):
    cover, rng = damage.covered("paper", "horizon"), np.random.default_rng(0)
    images = [cover(image, rng) if number % 3 else image for number, image in enumerate(clip)]
    assert "blinded" not in set().union(*causes(pipeline, map(jpeg, images), 10))


def test_a_cover_is_caught_where_the_calibrations_pictures_are_faint(clip):
    faint = Appearance(Appearance.of(clip[0]).whole, np.full((ROWS, COLUMNS), 2.1, np.float32))
    monitor = BlindnessMonitor(fit_picture([[faint]]))
    covered = Appearance(faint.whole, np.full((ROWS, COLUMNS), 5, np.float32))
    covered.structure[4:] = 0.7  # what JPEG's steps leave of a hand
    assert [bool(monitor.fault(covered)) for _ in range(3)] == [False, False, True]


def test_what_the_calibrations_pictures_have_too_is_no_fault(pipeline, clip):
    """Such as a mast that hides a third of the view, in a simulator without noise."""
    frames = [clip[0].copy() for _ in range(24)]
    for number, frame in enumerate(frames):
        frame[:, 420:] = 90
        frame[120:260, 10 * number : 10 * number + 40] = 250
    looks, contents = [Appearance.of(frame) for frame in frames], pipeline.margins.contents

    def found_with(picture):
        monitor = PictureMonitor(4, contents.model_copy(update={"picture": picture}))
        return {reason.cause for each in looks[12:] for reason in monitor.reasons(each, None)}

    assert found_with(contents.picture) == {"blinded", "frozen"}
    assert found_with(fit_picture([looks[:12]])) == set()


@pytest.mark.parametrize(("quality", "expected"), [(23, set()), (51, {"compression"})])
def test_a_video_is_judged_by_its_key_frames_and_may_stand_still(pipeline, clip, quality, expected):
    rng = np.random.default_rng(0)
    images = [*clip[:5], *(damage.noisy(clip[4], rng, 4) for _ in range(15))]
    with write_bag(Path("video")) as bag:
        for number, data in encode(images, key_interval=30, more=f":crf={quality}"):
            bag.image(Header(FIRST_STAMP + number * 10**8, "camera"), CompressedImage("h264", data))
    frames = list(replay("video", pipeline.detector, pipeline.margins))
    assert {reason.cause for reason in frames[0].state.reasons} - {"drift"} == expected
    assert bool(expected) or all(frame.state.applies for frame in frames)
