from pathlib import Path
from xml.etree import ElementTree

import cv2

from cpod_ros.demo.run import record_drive


def test_replay_against_a_golden_bag(street, cpod):
    chosen = ["--model", street.model, "--margins", street.margins]
    cpod("replay", street.held_out, *chosen, "-o", "golden", "--video", "v.mp4")
    assert cv2.VideoCapture("v.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 8
    assert (
        "0 of 8 frames differ"
        in cpod("replay", street.held_out, *chosen, "--expect", "golden", "--tolerance", 0).out
    )
    other = cpod(
        "replay",
        street.held_out,
        *chosen,
        "--alpha",
        0.3,
        "--expect",
        "golden",
        "--junit",
        "j.xml",
        expect=1,
    )
    assert "px from car (" in other.out
    assert len(ElementTree.parse("j.xml").findall("testcase/failure")) == 8
    shorter = record_drive(Path("shorter"), 100, 6)
    assert (
        cpod("replay", shorter, *chosen, "--expect", "golden", expect=1).out.count("has no result")
        == 2
    )
