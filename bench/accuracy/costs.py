"""What a smaller α, a stronger level and a longer horizon cost. Draws docs/guides/costs.png."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bench import ROOT
from bench.accuracy.motion import held_out_in_turn
from bench.accuracy.tightness import METHODS, measure
from bench.helpers import common
from cpod_ros import Detector, Margins, Options
from cpod_ros.calibration.box_margins import calibrate_evidence
from cpod_ros.conformal.cover import image_share
from cpod_ros.conformal.evidence import Evidence
from cpod_ros.conformal.levels.registry import level_of
from cpod_ros.detector.detector import SCORE_FLOOR

PLOT = ROOT / "docs" / "guides" / "costs.png"
ALPHAS, HORIZONS_MS, SPLITS = (0.3, 0.2, 0.1, 0.05, 0.02, 0.01), (0, 100, 200, 300, 500), 5
RISK = METHODS["risk"]
LEVELS = {
    "coordinate": Options(level="coordinate"),
    "box": Options(),
    "risk": RISK,
}


def splits(
    evidence: Evidence, detector: Detector, options: Options
) -> Iterator[tuple[Evidence, Margins]]:
    """The 30% that are held out, and the margins from the rest."""
    count = len(evidence.frames)
    for seed in range(SPLITS):
        chosen = np.random.default_rng([7, seed]).permutation(count) < 0.7 * count
        margins = calibrate_evidence(evidence.subset(chosen), detector.fingerprint, options)
        yield evidence.subset(~chosen), margins


def area_by_alpha(evidence: Evidence, detector: Detector, options: Options) -> list[float]:
    """Each α by itself: in one file, the smallest would choose the score for all."""

    def area(alpha: float) -> float:
        made = splits(evidence, detector, replace(options, alpha=alpha))
        return float(np.mean([measure(*split, "car")["added area"] for split in made]))

    return [area(alpha) for alpha in ALPHAS]


def covered_and_hidden(evidence: Evidence, detector: Detector, options: Options) -> list[float]:
    """Of all cars of at least 80 px, found or not; and of the images."""
    if options.level == "risk":
        detector = detector.variant(score_threshold=SCORE_FLOOR)
    rows = []
    for held_out, margins in splits(evidence, detector, options):
        data = held_out.of_class("car", RISK.min_height).above(margins.rules["car"].score_threshold)
        boxes = margins.apply(data.detections).xyxy
        hidden = image_share(boxes, data.detection_frame, held_out.image_sizes())
        rows.append((level_of(RISK).outcomes(data, margins)[""].held.mean(), hidden.mean()))
    return np.mean(rows, axis=0).tolist()


def main() -> None:
    logging.disable(logging.WARNING)
    detector = Detector(common.model())
    bdd = common.dataset(
        [common.bdd("calibration"), common.bdd("test")], detector, ["car"]
    ).evidence
    kitti = common.collected(common.kitti(range(21)))
    figure = Figure((11, 3.5), layout="constrained")
    by_alpha, by_level, by_horizon = figure.subplots(1, 3)

    for method, label, colour in (
        ("paper", "fixed pixels (the paper)", "0.55"),
        ("default", "default", "C0"),
    ):
        areas = area_by_alpha(bdd, detector, METHODS[method])
        print(f"Added area at α of {ALPHAS}, {method}: {np.round(areas, 2)}", flush=True)
        by_alpha.semilogx(ALPHAS, areas, "o-", color=colour, label=label)
    by_alpha.set(title="α (cars of BDD100K)", ylabel="added area", ylim=0, xlim=(0.36, 0.008))
    by_alpha.set_xticks(ALPHAS, [f"{alpha:g}" for alpha in ALPHAS])
    by_alpha.set_xlabel("α: a stronger promise to the right")
    by_alpha.minorticks_off()
    by_alpha.legend(frameon=False)

    shares = [covered_and_hidden(bdd, detector, options) for options in LEVELS.values()]
    print(f"Covered and hidden, for {list(LEVELS)}: {np.round(shares, 3).tolist()}", flush=True)
    series = {"of all large cars, inside a box": "C0", "of the image, under boxes": "C1"}
    for column, (label, colour) in enumerate(series.items()):
        places, heights = np.arange(3) + 0.38 * column - 0.19, np.array(shares)[:, column]
        bars = by_level.bar(places, heights, 0.36, color=colour, label=label)
        by_level.bar_label(bars, [f"{share:.0%}" for share in heights])
    by_level.set(
        title="Level (cars of BDD100K)", ylim=(0, 1.3), yticks=(0, 0.5, 1), xlabel="--level"
    )
    by_level.set_xticks(range(3), LEVELS)
    by_level.yaxis.set_major_formatter(PercentFormatter(1))
    by_level.legend(frameon=False, loc="upper left")

    base = Options(score="multiplicative", unit="recording")
    areas = [
        held_out_in_turn(kitti, "car", replace(base, horizon_ms=ms)).added_area
        for ms in HORIZONS_MS
    ]
    print(f"Added area at horizons of {HORIZONS_MS} ms: {np.round(areas, 2)}")
    by_horizon.plot(HORIZONS_MS, areas, "o-")
    by_horizon.set(title="Horizon (cars of KITTI)", xlabel="ms", ylabel="added area", ylim=0)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT, dpi=100)


if __name__ == "__main__":
    main()
