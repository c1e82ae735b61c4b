"""Write what KITTI keeps beside its labels as camera_info, tf, odometry and clouds."""

from collections import Counter
from pathlib import Path

from cpod_ros.bags.sensor_writer import write_cloud, write_odometry, write_transforms
from cpod_ros.bags.writer import BagWriter
from cpod_ros.core.boxes import Size
from cpod_ros.labels.names import key_of
from cpod_ros.messages.cdr import Header
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.files import read_bytes
from cpod_ros.support.ledger import Ledger
from cpod_ros.workflows.importing.kitti_files import (
    LIDAR,
    MAX_TEXT_BYTES,
    read_calibration,
    read_motion,
    read_sweep,
)

CLOUD_TOPIC = "/velodyne_points"
NO_SIZE = "a lens without its image's size, which --distances needs (give --image-size)"


class KittiSensors:
    """A drive has calib/N.txt, oxts/N.txt and velodyne/N/; each still has files of its own name."""

    def __init__(self, labels: Path, ledger: Ledger) -> None:
        labels, self._ledger = labels.absolute(), ledger
        self._is_drive = labels.is_file()
        root = labels.parent.parent if self._is_drive else labels.parent
        is_kitti = (labels.parent if self._is_drive else labels).name.lower().startswith("label")
        self._calibrations = _files(root / "calib", ".txt") if is_kitti else {}
        self._motion, sweeps = [], root / "velodyne"
        if self._is_drive:
            own = self._calibrations.get(key_of(labels.name))
            self._calibrations, sweeps = {"": own} if own else {}, sweeps / labels.stem
            if is_kitti and (oxts := _files(root / "oxts", ".txt").get(key_of(labels.name))):
                self._motion = read_motion(oxts)
        self._sweeps = _files(sweeps, ".npz", ".bin") if is_kitti else {}
        if self._sweeps and not self._calibrations:
            raise RecordingError(f"{sweeps}: these sweeps need their file in {root / 'calib'}")
        contents = {read_bytes(file, MAX_TEXT_BYTES) for file in self._calibrations.values()}
        self._is_fixed, self._is_written = len(contents) == 1, False

    @property
    def has_lens(self) -> bool:
        return bool(self._calibrations)

    def write(
        self, bag: BagWriter, header: Header, number: int, name: str, size: Size | None
    ) -> Counter[str]:
        """For the frame of this number, whose image has this name. Returns what it wrote."""
        written, key = Counter[str](), f"{number:06d}" if self._is_drive else key_of(name)
        file = self._calibrations.get("" if self._is_drive else key)
        if file and not (self._is_fixed and self._is_written):
            calibration, self._is_written = read_calibration(file), True
            bag.lens(header, calibration.lens(size or (1, 1)), is_sized=bool(size))
            write_transforms(bag, header.stamp, calibration.joints(header.frame_id), self._is_fixed)
            self._ledger.note(NO_SIZE, file.name, not size)
            written["lenses and mounts"] += 1
        if number < len(self._motion):
            write_odometry(bag, header.stamp, *self._motion[number])
            written["poses"] += 1
        elif self._motion:
            self._ledger.note("frames after the last row of oxts", number)
        if file and (sweep := self._sweeps.pop(key, None)):
            write_cloud(bag, CLOUD_TOPIC, Header(header.stamp, LIDAR), read_sweep(sweep))
            written["sweeps"] += 1
        return written

    def finish(self) -> None:
        for sweep in self._sweeps.values():
            self._ledger.leave_out("sweeps without a frame or a calib file", sweep.name)


def _files(folder: Path, *suffixes: str) -> dict[str, Path]:
    found = sorted(folder.iterdir()) if folder.is_dir() else []
    visible = (file for file in found if not file.name.startswith("."))
    return {key_of(file.stem): file for file in visible if file.suffix.lower() in suffixes}
