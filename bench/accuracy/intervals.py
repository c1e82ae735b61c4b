"""How often the 95% interval of `cpod evaluate` holds the truth, and its verdict is wrong."""

from dataclasses import replace

import numpy as np

from support.simulation import stills
from support.studies.guarantees import (
    cases,
    margins_if_any,
)
from support.studies.intervals import interval_coverage, promised_on, video_interval_coverage

CALIBRATIONS, EVALUATIONS = 5, 100


def verdicts(evaluations: int, top_side_fails: bool) -> list[str]:
    """At the coordinate level, on frames of which every other one is crowded."""
    rng = np.random.default_rng(0)
    margins = margins_if_any(stills(rng, 2000), {"level": "coordinate", "score": "multiplicative"})
    assert margins
    found = []
    for _ in range(evaluations):
        evidence = stills(rng, 100, per_frame=np.tile([1, 30], 50), spread=0.018)
        truth = evidence.truths.xyxy.copy()
        is_sparse = evidence.truth_frame % 2 == 0
        truth[is_sparse, 1] -= 0.05 * (truth[:, 3] - truth[:, 1])[is_sparse] * top_side_fails
        evidence = replace(evidence, truths=replace(evidence.truths, xyxy=truth))
        found.append(promised_on(evidence, margins).verdict)
    return found


def main() -> None:
    for name, case in cases():
        if case.is_exact and not case.options.get("confidence"):
            shares = (interval_coverage(case, n, CALIBRATIONS, EVALUATIONS) for n in (15, 100))
            print(f"{name}, on 15 and 100 units:", *(f"{s:.1%}" for s in shares), flush=True)
    for videos, seconds in ((1, 10), (1, 60), (3, 20), (10, 20), (30, 20)):
        share = video_interval_coverage(videos, seconds, CALIBRATIONS * EVALUATIONS)
        print(f"{videos} videos of {seconds} s: {share:.1%}", flush=True)
    for fails in (True, False):
        share = np.mean([verdict == "contradicted" for verdict in verdicts(300, fails)])
        print(f"one side {'fails' if fails else 'holds'}: contradicted in {share:.1%}")


if __name__ == "__main__":
    main()
