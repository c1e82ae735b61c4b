"""Whatever a user names stays text in every file that is written."""

import json
import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from cpod_ros import Detections
from cpod_ros.bags.writer import write_bag
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages.cdr import BoxMessage, Header
from support.simulated_bags import RECORDED

ODD = "=<b>\x1b]0;\x07\x9b\u202e"
ODD_PATH = ODD + os.fsdecode(b"\xff")
OUTPUTS = (".html", ".xml", ".json", ".csv")
GATE = "--require", "recall>=0.1"


def odd_bag(name, seed):
    rng, names = np.random.default_rng(seed), [ODD]
    with write_bag(Path(name)) as bag:
        for index in range(60):
            header, xyxy = (
                Header((index + 1) * 10**8, ODD),
                rng.uniform(0, 99) + np.array([0, 0, 90, 90]),
            )
            bag.labels(header, Annotation(Detections.named(xyxy, names), [ODD]))
            bag.attributes(header, {ODD: ODD + "ab"[index % 2], "image": f"{ODD}{index}"})
            found = Detections.named(xyxy + rng.normal(0, 2, 4), names, [0.9])
            bag.boxes("/detections", BoxMessage(header, found, [ODD]))
    return name


def test_no_output_holds_a_control_character_a_tag_or_a_formula(cpod):
    margins, figures = f"{ODD_PATH}.yaml", f"{ODD_PATH}.json"
    bags = [odd_bag(f"{ODD_PATH}{seed}", seed) for seed in range(2)]
    flags = ["--detector-name", ODD_PATH, "--alpha", 0.3]  # so that some escape
    done = [cpod("calibrate", bags[0], *RECORDED, *flags, "-o", margins)]
    outputs = ["--report", "e.html", "--junit", "e.xml", "--escapes", "e.csv", "--json", figures]
    done += [cpod("evaluate", bags[1], *RECORDED, "--margins", margins, *outputs, *GATE)]
    done += [cpod("compare", figures, figures, "--report", f"{ODD_PATH}.html", "--junit", "c.xml")]
    outputs = ["--report", "a.html", "--json", "a.json"]
    done += [cpod("audit", bags[1], *RECORDED[:2], "--margins", margins, *outputs)]
    written = (file for file in Path().iterdir() if file.suffix in OUTPUTS)
    files = {file: file.read_text("utf-8") for file in written}
    for text in [*files.values(), *(each.out + each.err for each in done)]:
        assert not set(text) & set("\x1b\x07\x9b\u202e\udcff")
    for file, text in files.items():
        if file.suffix == ".html":
            assert r"=&lt;b&gt;\x1b]0;\x07" in text and "=<b>" not in text
        elif file.suffix == ".xml":
            assert ElementTree.fromstring(text.encode()).tag == "testsuite"
        elif file.suffix == ".json":
            assert json.dumps(json.loads(text), ensure_ascii=False).encode()  # no lone surrogate
        elif file.suffix == ".csv":
            assert ",'=<b>" in text and ",=" not in text
