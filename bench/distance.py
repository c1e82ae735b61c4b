"""The distance bound on KITTI drives 0000 to 0013, each held out in turn."""

import common
import numpy as np

from cpod_ros.camera import Lens, Mount
from cpod_ros.conformal.options import Options
from cpod_ros.fingerprint import RecordedFingerprint
from cpod_ros.offline.calibrate import Camera, calibrate
from cpod_ros.offline.collect import Inputs
from cpod_ros.offline.evaluation.distance import distance_figures
from cpod_ros.offline.pairing import Topics

CAMERA = Camera(Mount(1.65), Lens(size=(1242, 375), focal=(721.5, 721.5), centre=(609.6, 172.9)))


def main() -> None:
    bags, inputs = common.kitti(range(14)), Inputs(Topics(detections="/detections"))
    detector, results = RecordedFingerprint(name="rrc", score_threshold=0.5), []
    for held_out in bags:
        others = [bag for bag in bags if bag != held_out]
        margins = calibrate(others, detector, ["car"], Options(), inputs, camera=CAMERA)
        if found := distance_figures(common.dataset([held_out], None, ["car"]), margins, "car"):
            results.append(
                (found.held, found.median_ratio, margins.contents.ground.tolerance_deg["car"])
            )
    held, ratio, tolerance = np.transpose(results)
    print(
        f"{len(held)} drives: the bound holds for {held.mean():.3f} on average "
        f"(worst {held.min():.3f}); "
        f"bound / depth: mean of the drives' medians {ratio.mean():.3f}, "
        f"their median {np.median(ratio):.3f}; "
        f"tolerance {tolerance.mean():.2f} degrees"
    )


if __name__ == "__main__":
    main()
