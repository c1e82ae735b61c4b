"""Set up a process for large frames at a steady pace: DDS profile, allocator and collector."""

import ctypes
import gc
import os
import sys
from pathlib import Path

from cpod_ros.ros.availability import distribution
from cpod_ros.support.files import MEGABYTE

FAST_DDS_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # glibc's malloc.h


def config_folder() -> Path | None:
    """In a checkout, or wherever pip or colcon installed it."""
    parents = Path(__file__).absolute().parents
    places = [parents[2] / "config", *(p / "share" / "cpod_ros" / "config" for p in parents)]
    return next((place for place in places if (place / "fastdds.xml").is_file()), None)


def stays_on_this_machine() -> bool:
    """As this distribution reads its variables. launch/dds.launch.xml has the same rule."""
    if distribution() < "kilted" and os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        return True
    # ROS takes any value that it does not know, such as "subnet", for LOCALHOST.
    discovery = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "")
    return distribution() > "humble" and discovery not in ("", "SUBNET", "SYSTEM_DEFAULT")


def use_dds_profiles() -> None:
    """Ours, unless the user has chosen any. Call before rclpy.init."""
    if folder := config_folder():
        os.environ.setdefault("CYCLONEDDS_URI", f"file://{folder / 'cyclonedds.xml'}")
        if not any(name in os.environ for name in FAST_DDS_VARIABLES):
            name = "fastdds_loopback.xml" if stays_on_this_machine() else "fastdds.xml"
            # The variable was renamed in Kilted, which warns of the old name.
            is_older = distribution() < "kilted"
            os.environ[FAST_DDS_VARIABLES[is_older]] = str(folder / name)


def reuse_frame_memory() -> None:
    """By default glibc maps fresh pages for each frame, and faulting them in is slow."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "mallopt"):
        libc.mallopt(M_MMAP_THRESHOLD, 32 * MEGABYTE)
        libc.mallopt(M_TRIM_THRESHOLD, 128 * MEGABYTE)


def settle() -> None:
    """After loading: from here on a collection sees only new objects, and runs only when asked."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    gc.disable()
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)
    reuse_frame_memory()  # not sooner, or loading would keep its passing copies of the weights
    sys.setswitchinterval(0.0005)  # a finished inference should not wait 5 ms for the interpreter
