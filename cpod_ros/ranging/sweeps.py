"""A cloud, a scan or a depth image as points in its sensor's frame."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpod_ros.core.boxes import Size
from cpod_ros.core.camera import Lens, image_size_of
from cpod_ros.core.transforms import frame_name
from cpod_ros.images.depth import depth_in_metres
from cpod_ros.images.encodings import CompressedImage, RawImage
from cpod_ros.messages.cdr import Header
from cpod_ros.support.errors import BadArgument, FrameError

Reals = NDArray[np.float32]
FIELD_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], 1))
MOST_POINTS = 20_000_000
DEPTH_PIXELS = 20_000  # of an image: enough for a box's nearest part, and quick to search


@dataclass(frozen=True)
class Sweep:
    xyz: Reals  # three rows, in metres. A point without a reading may be NaN
    is_flat: bool = False  # a scan, which sees each object at one height only


def cloud_sweep(cloud: Any) -> Sweep:
    """Of a sensor_msgs/PointCloud2, in whichever layout its fields describe."""
    fields = {field.name.strip().lower(): field for field in cloud.fields}
    if not all(axis in fields and fields[axis].datatype in FIELD_TYPES for axis in "xyz"):
        raise FrameError(f"the cloud has no x, y and z, only: {', '.join(fields) or 'nothing'}")
    rows, columns, step = cloud.height, cloud.width, cloud.point_step
    if rows * columns > MOST_POINTS:
        raise FrameError(f"a cloud of {rows * columns:,} points; the limit is {MOST_POINTS:,}")
    row_step = max(cloud.row_step, columns * step) if rows > 1 else columns * step
    if len(cloud.data) < rows * row_step:
        raise FrameError(f"{len(cloud.data):,} bytes are too few for {rows * columns:,} points")
    xyz = np.empty((3, rows, columns), np.float32)
    for axis, field in enumerate(fields[name] for name in "xyz"):
        kind = np.dtype("<>"[bool(cloud.is_bigendian)] + FIELD_TYPES[field.datatype])
        if field.offset + kind.itemsize > step:
            raise FrameError(f"the cloud's field {field.name} lies beyond its point_step, {step}")
        if xyz.size:
            with np.errstate(all="ignore"):
                xyz[axis] = np.ndarray(
                    (rows, columns), kind, cloud.data, field.offset, (row_step, step)
                )
    return Sweep(xyz.reshape(3, -1))


def scan_sweep(scan: Any) -> Sweep:
    """Of a sensor_msgs/LaserScan."""
    if not np.isfinite([scan.angle_min, scan.angle_increment]).all():
        raise FrameError("the scan's angles are not numbers")
    ranges = np.asarray(scan.ranges, np.float32)
    if len(ranges) * abs(scan.angle_increment) < 0.9 * abs(scan.angle_max - scan.angle_min):
        raise FrameError(f"the scan has only {len(ranges)} ranges, too few for its angles")
    # Drivers say "nothing" with infinity, NaN, 0 or range_max itself.
    (rays,) = np.nonzero((ranges > 0) & (ranges >= scan.range_min) & (ranges < scan.range_max))
    angles = scan.angle_min + rays * scan.angle_increment
    directions = np.array([np.cos(angles), np.sin(angles), np.zeros(len(rays))], np.float32)
    return Sweep(directions * ranges[rays], is_flat=True)


@dataclass(frozen=True)
class DepthLenses:
    """What is known of lenses, of which a depth image has its own or else the camera's."""

    info: Any  # the sensor_msgs/CameraInfo beside the depth topic, or None
    camera: Lens
    camera_frame: str
    rectified: bool

    def lens_for(self, header: Header, size: Size) -> Lens:
        frame = frame_name(header.frame_id)
        is_aligned = frame == frame_name(self.camera_frame)
        info = self.info
        if info and image_size_of(info) == size and frame_name(info.header.frame_id) in (frame, ""):
            try:
                return Lens.from_camera_info(info, self.rectified and is_aligned)
            except BadArgument as error:
                if not is_aligned:
                    raise FrameError(f"its camera_info: {error.cause}") from error
        scale = size[0] / self.camera.size[0]
        if not is_aligned or abs(self.camera.size[1] * scale - size[1]) > 1:
            raise FrameError(
                f"it is not aligned with the camera, and has no camera_info of "
                f"{size[0]}x{size[1]} in '{frame}'"
            )
        (fx, fy), (cx, cy) = self.camera.focal, self.camera.centre
        scaled = {"focal": (fx * scale, fy * scale), "centre": (cx * scale, cy * scale)}
        return self.camera.model_copy(update={"size": size, **scaled})


def depth_sweep(header: Header, image: RawImage | CompressedImage, lenses: DepthLenses) -> Sweep:
    depth, size, stride = depth_in_metres(image, DEPTH_PIXELS)
    return Sweep(_rays(lenses.lens_for(header, size), stride) * depth.ravel())


@lru_cache(maxsize=8)
def _rays(lens: Lens, stride: int) -> Reals:
    pixels = np.stack(np.meshgrid(*(np.arange(0.0, side, stride) for side in lens.size)), axis=-1)
    return np.ascontiguousarray(lens.rays(pixels).reshape(-1, 3).T, np.float32)
