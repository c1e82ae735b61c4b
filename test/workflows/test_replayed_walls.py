from dataclasses import replace
from pathlib import Path

import numpy as np

from cpod_ros import Margins, Topics, replay
from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.decoding import deserialize
from cpod_ros.messages.cdr import NANOSECONDS
from cpod_ros.monitors.promise_state import PromiseState, Reason
from cpod_ros.workflows.replay.recorder import record
from support.road import road, write_road


def test_a_replay_names_each_frame_and_records_no_walls_of_a_blinded_one(root):
    margins = Margins.load(root / "test/release/749d344/ranges.yaml")
    bag = write_road(Path("drive"), road(np.random.default_rng(0)))
    good, other, *_ = replay(bag, None, margins, Topics(detections="/detections"))
    blinded = replace(other, state=PromiseState((Reason("blinded", "covered"),)))
    record([good, blinded], margins, Path("out"))
    with open_bag(Path("out")) as out:
        (walls,), statuses = (
            [deserialize(out, topic, data) for _, data in out.read(topic)]
            for topic in ("/safety_node/obstacles", "/safety_node/promise")
        )
    named = [pair.value for each in statuses for pair in each.values if pair.key == "frame_stamp"]
    assert named == [str(frame.answer.header.stamp) for frame in (good, other)]
    assert walls.header.stamp.sec * NANOSECONDS + walls.header.stamp.nanosec == int(named[0])
