import csv
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.simulation import stills, write_evidence

MARKUP = '<img src=x onerror="document.title=1"><script>alert(1)</script>'
MEASURE = """<iframe src="r.html" width="800"></iframe><script>onload = () => {
  const page = frames[0].document;
  document.body.textContent = JSON.stringify({
    first: page.querySelector("h2").textContent, text: page.body.textContent,
    scripts: page.scripts.length,
    images: [...page.images].map(image => image.naturalWidth > 0 && image.src.startsWith("data:")),
    overflow: page.documentElement.scrollWidth > 800,
  });
}</script>"""


@pytest.fixture
def report(cpod):
    rng = np.random.default_rng(0)
    write_evidence(Path("calibration"), stills(rng, 100))
    write_evidence(Path("=1+1"), stills(rng, 100, spread=0.05), attributes={"weather": MARKUP})
    cpod("calibrate", "calibration", "--detections-topic", "detections", "--frames", "stills")
    cpod(
        "evaluate",
        "=1+1",
        "--detections-topic",
        "detections",
        "--margins",
        "margins.yaml",
        "--frames",
        "stills",
        "--report",
        "r.html",
    )


def test_the_page_in_chromium_leads_with_the_verdict_and_keeps_text_as_text(report, tmp_path):
    browser = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or pytest.skip("needs Chromium")
    )
    Path("measure.html").write_text(MEASURE)
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += [
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    dom = subprocess.run(
        [browser, *flags, (tmp_path / "measure.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )
    page = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom.stdout, re.DOTALL)[1]))
    assert page["first"] == "These data contradict the promise for car."
    assert MARKUP in page["text"] and page["scripts"] == 0
    assert len(page["images"]) == 14 and all(page["images"])
    assert not page["overflow"]
    assert "May I ship this? No." in page["text"] and "cpod evaluate =1+1 --det" in page["text"]


def test_escapes_are_ranked_and_no_cell_is_a_formula(report):
    with Path("r.escapes.csv").open() as file:
        rows = list(csv.DictReader(file))
    shares = [float(row["escape_share"]) for row in rows]
    assert len(rows) > 20 and shares == sorted(shares, reverse=True)
    assert {row["recording"] for row in rows} == {"'=1+1"}
    assert all(float(row["escape_px"]) >= 0 for row in rows)
