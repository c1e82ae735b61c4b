import json
from pathlib import Path

import pytest

from support.release_interface import node_interface

RELEASES = sorted(p.parent for p in Path(__file__).parents[1].glob("release/*/interface.json"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
@pytest.mark.parametrize("program", ["safety_node", "margin_node"])
def test_a_node_keeps_its_topics_parameters_and_status_keys(peer, street, release, program):
    for package in ("foxglove_msgs", "tier4_perception_msgs"):
        pytest.importorskip(package)
    parameters = {"model": street.model, "margins": release / "street.yaml"}
    if program == "margin_node":
        parameters = {"detector": "simulated", "margins": release / "box.yaml"}
    before = json.loads((release / "interface.json").read_text())[program]
    now = node_interface(peer, program, before["publishes"], before["subscribes"], **parameters)
    if "frozen_frames" in before["parameters"]:
        before["parameters"]["frozen_frames"] = 4  # CHANGELOG.md says why
    for part in ("publishes", "subscribes", "parameters"):
        assert before[part].items() <= now[part].items()
    assert set(before["promise_keys"]) <= set(now["promise_keys"])
