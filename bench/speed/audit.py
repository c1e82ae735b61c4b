"""Time and peak memory of `cpod audit`, from start to exit, on one bag of growing length."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cpod_ros import Detector, calibrate
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.demo.constants import FPS
from cpod_ros.demo.recording import write_model
from cpod_ros.images.encodings import CompressedImage
from cpod_ros.images.media import compress
from cpod_ros.messages.cdr import Header
from support.crowded_street import drive, record_drive


def write_field_bag(path: Path, minutes: float) -> Path:
    """The same 200 pictures over and over. Bytes after their ends keep the cache out."""
    images = [compress(frame.image) for seed in range(100, 110) for frame in drive(seed, 20)]
    with write_bag(path) as bag:
        for frame in range(round(minutes * 60 * FPS)):
            data = bytes(images[frame % len(images)].data) + b"%d" % frame
            header = Header(FIRST_STAMP + frame * 10**9 // FPS, "camera")
            bag.image(header, CompressedImage("jpeg", data))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, nargs="+", default=[10, 120])
    parser.add_argument("--jobs", default="2")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["CPOD_CACHE"] = name
        model, margins = write_model(folder / "street.onnx"), folder / "margins.yaml"
        bags = [record_drive(folder / f"drive_{seed}", seed) for seed in range(12)]
        calibrate(bags, Detector(model)).save(margins)
        for minutes in flags.minutes:
            bag = write_field_bag(folder / "field", minutes)
            command = [sys.executable, "-m", "cpod_ros.cli.main", "audit", bag, "--model", model]
            command += ["--margins", margins, "--jobs", flags.jobs, "-o", folder / "audit"]
            os.environ["CPOD_CACHE"], start = str(folder / f"cache_{minutes}"), time.monotonic()
            process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            peak = 0
            while process.poll() is None:
                peak = max(peak, _peak_kb(process.pid))
                time.sleep(0.2)
            print(
                f"{minutes:g} minutes: {time.monotonic() - start:.0f} s, peak {peak / 1024:.0f} MB "
                f"in the calling process, exit {process.returncode}",
                flush=True,
            )


def _peak_kb(pid: int) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0)


if __name__ == "__main__":
    main()
