"""Errors come in runs. For each labelled object with an id: its escapes, and its dropouts."""

from collections import defaultdict
from itertools import groupby

import numpy as np

from cpod_ros.core.boxes import Bools, Ints
from cpod_ros.dataset.dataset import Dataset
from cpod_ros.evaluation.figures import Dropouts, EscapeRuns, Escapes, MissRuns

LENGTHS = (1, 2, 3, 5, 10)


def escape_runs(data: Dataset, truth_rows: Ints, escaped: Bools) -> EscapeRuns | None:
    """Among the frames that give an object a box."""
    tracks = [
        Escapes(recording=bag, id=id_, frames=len(own), escapes=sum(own), longest_run=_longest(own))
        for bag, id_, own in _by_object(data, truth_rows, escaped)
    ]
    tracks.sort(key=lambda track: -track.longest_run)
    shares = _shares([track.longest_run for track in tracks])
    return (
        EscapeRuns(tracks=len(tracks), share_with_run_of=shares, objects=tracks) if tracks else None
    )


def miss_runs(data: Dataset, truth_rows: Ints, missed: Bools) -> MissRuns | None:
    """Frames in which an object has lost its box, and will get one again."""
    tracks = []
    for bag, id_, own in _by_object(data, truth_rows, missed):
        if not all(own):
            own = own[own.index(False) : len(own) - own[::-1].index(False)]
            counts = {"frames": len(own), "misses": sum(own), "longest_run": _longest(own)}
            tracks.append(Dropouts(recording=bag, id=id_, **counts))
    tracks.sort(key=lambda track: -track.longest_run)
    shares = _shares([track.longest_run for track in tracks])
    return (
        MissRuns(tracks=len(tracks), share_with_run_of=shares, objects=tracks) if tracks else None
    )


def _by_object(data: Dataset, truth_rows: Ints, failed: Bools) -> list[tuple[str, str, list[bool]]]:
    """Its bag, its id, and frame by frame whether it failed."""
    if not data.evidence.frames.is_video:
        return []
    frames, objects = data.evidence.truth_frame[truth_rows], defaultdict(list)
    for index in np.argsort(frames, kind="stable").tolist():
        if (id_ := data.track_of(truth_rows[index])) not in ("", "-1"):
            objects[data.recording_of(frames[index]), id_].append(bool(failed[index]))
    return [(recording.name, id_, own) for (recording, id_), own in objects.items()]


def _longest(failed: list[bool]) -> int:
    return max(sum(run) for _, run in groupby(failed))


def _shares(runs: list[int]) -> dict[str, float | None]:
    return {str(n): sum(run >= n for run in runs) / max(len(runs), 1) for n in LENGTHS}
