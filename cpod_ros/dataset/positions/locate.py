"""The stage between pairing and detection: each frame's pose, and each label's position."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from cpod_ros.bags.bag import open_bag
from cpod_ros.bags.topic_choice import NO_RANGES
from cpod_ros.core.positions import Source
from cpod_ros.dataset.pairing.recording import Place, Recording, describe
from cpod_ros.dataset.positions.agreement import Agreement
from cpod_ros.dataset.positions.surveyor import Surveyor, Wanted
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.progress import progress

log = logging.getLogger(__name__)


def locate(
    recordings: Sequence[Recording],
    places: dict[Path, Place],
    wanted: Wanted,
    skip: Callable[[Path, RecordingError], None],
) -> list[Recording]:
    """`skip` gets each bag that cannot be used, and may raise."""
    agreements: dict[Source, Agreement] = defaultdict(Agreement)
    located = []
    for recording in progress(recordings, "Finding positions"):
        path = recording.path
        same_drive = [p for p, at in places.items() if at.drive == places[path].drive and p != path]
        try:
            with open_bag(path) as bag:
                located.append(Surveyor(bag, recording, wanted, same_drive).survey(agreements))
        except RecordingError as error:
            skip(path, error)
    for source, agreement in agreements.items():
        if located and (cause := agreement.why_not(source.kind == "depth")):
            text = f"{describe(located)}: on {source.topic}, {cause}"
            if wanted.needs_positions or wanted.topic:
                raise RecordingError(f"{text}. Mend that, or give --range-topic none")
            log.warning("No positions from %s", text)
            return locate(recordings, places, replace(wanted, topic=NO_RANGES), skip)
    return located
