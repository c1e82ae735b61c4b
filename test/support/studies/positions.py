"""Positions from KITTI's sweeps, by way of `cpod import`, against its hidden 3D labels."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from cpod_ros import Camera, ImportOptions, Inputs, Topics, import_dataset
from cpod_ros.dataset.collect import pair
from cpod_ros.dataset.positions.locate import locate
from cpod_ros.dataset.positions.surveyor import Wanted

WITHIN_M, CLOSE = 30, 0.05


def _link(place, target):
    place.parent.mkdir(parents=True, exist_ok=True)
    place.symlink_to(target)


def _write_without_3d(path, rows, start):
    path.parent.mkdir(parents=True, exist_ok=True)
    hidden = (" ".join([*row[: start + 8], *["-1"] * 7]) for row in rows)
    path.write_text("\n".join(hidden))


def kitti_bags(data, folder):
    """For each bag, each frame's rows of KITTI's labels. Stills of one camera share a bag."""
    lidar, bags, by_camera = data / "kitti_lidar", {}, defaultdict(list)
    for file in sorted((lidar / "object" / "calib").iterdir()):
        by_camera[file.read_text()].append(file.stem)
    for number, stems in enumerate(by_camera.values()):
        root, frames = folder / f"object_{number}", []
        for stem in stems:
            for part, suffix in (("calib", ".txt"), ("image_2", ".jpg"), ("velodyne", ".npz")):
                _link(root / part / f"{stem}{suffix}", lidar / "object" / part / f"{stem}{suffix}")
            frames.append(_rows(lidar / "object" / "label_2" / f"{stem}.txt"))
            _write_without_3d(root / "label_2" / f"{stem}.txt", frames[-1], 0)
        import_dataset(root, folder / f"stills_{number}")
        bags[folder / f"stills_{number}"] = frames
    root = folder / "tracking"
    for part in ("calib", "oxts"):
        _link(root / part, data / "kitti" / part)
    _link(root / "velodyne", lidar / "tracking" / "velodyne")
    for drive in sorted((lidar / "tracking" / "image_02").iterdir()):
        count, labels = len(list(drive.iterdir())), root / "label_02" / f"{drive.name}.txt"
        rows = [r for r in _rows(data / "kitti" / "label_02" / labels.name) if int(r[0]) < count]
        _write_without_3d(labels, rows, 2)
        import_dataset(labels, bag := folder / f"drive_{drive.name}", ImportOptions(images=drive))
        bags[bag] = [[row[2:] for row in rows if int(row[0]) == n] for n in range(count)]
    return bags


def _rows(path):
    return [line.split() for line in path.read_text().splitlines()]


def located(bags, camera=None, topic=None, detections=None):
    def fail(_, error):
        raise error

    paired = pair([Path(bag) for bag in bags], Inputs(Topics(detections=detections)), False, 0)
    return locate(paired.recordings, paired.places, Wanted(camera or Camera(), topic), fail)


def ratios(bags):
    """For each whole object within 30 m: its depth over the truth (0 for none), and occlusion."""
    found = []
    for recording in located(bags):
        for frame, rows in zip(recording.frames, bags[recording.path], strict=True):
            for row, depth in zip(rows, frame.labels.positions.depth, strict=True):
                _, width, length, x, y, z, heading = map(float, row[8:15])
                z -= abs(np.sin(heading)) * length / 2 + abs(np.cos(heading)) * width / 2
                truth = frame.geometry.mount.levelled(np.array([x, y, z]))[0]
                if row[0] != "DontCare" and float(row[1]) == 0 and truth <= WITHIN_M:
                    found.append((depth / truth, int(row[2]) > 0))
    ratio, is_occluded = np.transpose(found)
    return ratio, is_occluded > 0


def figures(ratio, is_occluded):
    """An object without a position counts against each figure but `too_far`."""
    return {
        "objects": len(ratio),
        "not_occluded": int(np.sum(~is_occluded)),
        "of_those_close": float(np.mean(abs(ratio[~is_occluded] - 1) <= CLOSE)),
        "too_far": int(np.sum(ratio > 1 + CLOSE)),
        "without_position": int(np.sum(ratio == 0)),
        "occluded_median": float(np.median(ratio[is_occluded])),
    }
