"""Write a ROS 2 bag. It appears whole or not at all."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Writer

from cpod_ros.bags import types
from cpod_ros.bags.bag import ATTRIBUTES_TOPIC, CAMERA_INFO_TOPIC, IMAGE_TOPIC, TRUTH_TOPIC
from cpod_ros.bags.storage.sqlite import is_too_long_for_sqlite
from cpod_ros.core.boxes import Floats, Size
from cpod_ros.core.camera import Lens
from cpod_ros.images.encodings import CompressedImage, RawImage
from cpod_ros.labels.annotation import Annotation
from cpod_ros.messages import cdr
from cpod_ros.messages.cdr import BoxMessage, Header
from cpod_ros.support.errors import RecordingError
from cpod_ros.support.files import BAG_METADATA, cannot_write, scratch_folder, staged
from cpod_ros.support.text import encodable

SIGNATURE = "written_by_cpod"
MAX_NAME = 60  # characters of up to four bytes, and a suffix, fit a file name
FIRST_STAMP = 1_000_000_000 * cdr.NANOSECONDS  # for frames that come without a time
TF_STATIC = "/tf_static"
# A player offers what the recording says, and tf's listeners take nothing else on /tf_static.
LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL, QosTime(0, 0),
    QosTime(0, 0), QosLiveliness.AUTOMATIC, QosTime(0, 0), avoid_ros_namespace_conventions=False,
)  # fmt: skip


@contextmanager
def write_bag(path: Path) -> Iterator["BagWriter"]:
    """Replaces only a bag that this function wrote: a recording cannot be made again."""
    metadata = path / BAG_METADATA
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        is_ours = metadata.is_file() and SIGNATURE.encode() in metadata.read_bytes()
        if not is_ours or any(f != metadata and f.suffix != ".db3" for f in path.iterdir()):
            raise RecordingError(f"{path}: exists and is not just a bag that cpod wrote")
    with staged(path) as draft, ExitStack() as stack:
        # The file takes its folder's name, and other tools fail on a # or a stray byte in it.
        place = draft.with_name(re.sub(r"[^\w .+-]", "_", draft.name)[:MAX_NAME])
        if is_too_long_for_sqlite(place / f"{place.name}.db3"):
            place = stack.enter_context(scratch_folder()) / "bag"
        try:
            with _Writer(place, version=8) as writer:
                writer.set_custom_data(SIGNATURE, "true")
                yield BagWriter(writer)
        except sqlite3.OperationalError as error:
            raise cannot_write(path, error) from error
        if place != draft:
            shutil.move(place, draft, shutil.copyfile)


class _Sqlite3Writer(Sqlite3Writer):
    """rosbags puts the path into a URI unescaped, so that a # or ? ends it."""

    def __init__(self, path: Path, compression: object) -> None:
        self.path = path / f"{path.name}.db3"
        self.conn = sqlite3.connect(self.path)
        self.cursor = self.conn.executescript(self.SQLITE_SCHEMA)


class _Writer(Writer):
    STORAGE_PLUGINS = {StoragePlugin.SQLITE3: _Sqlite3Writer}  # noqa: RUF012


class BagWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, kind: str, time: int, data: bytes | memoryview) -> None:
        if topic not in self._connections:
            definition, rihs01 = _describe(kind)
            self._connections[topic] = self._writer.add_connection(
                topic,
                kind,
                msgdef=definition,
                rihs01=rihs01,
                offered_qos_profiles=[LATCHED] if topic == TF_STATIC else [],
            )
        self._writer.write(self._connections[topic], time, data)

    def image(
        self, header: Header, image: RawImage | CompressedImage, topic: str = IMAGE_TOPIC
    ) -> None:
        kind = types.IMAGE
        if isinstance(image, CompressedImage):
            topic, kind = f"{topic}/compressed", types.COMPRESSED_IMAGE
        self.write(topic, kind, header.stamp, cdr.write_image(header, image))

    def boxes(self, topic: str, boxes: BoxMessage, time: int | None = None) -> None:
        time = boxes.header.stamp if time is None else time
        self.write(topic, types.BOXES, time, cdr.write_boxes(boxes))

    def labels(self, header: Header, labels: Annotation) -> None:
        self.boxes(TRUTH_TOPIC, BoxMessage(header, labels.boxes, labels.ids, labels.positions))

    def attributes(self, header: Header, attributes: dict[str, str]) -> None:
        if attributes:
            values = [message("diagnostic_msgs/msg/KeyValue", *pair) for pair in attributes.items()]
            status = message("diagnostic_msgs/msg/DiagnosticStatus", 0, "frame", "", "", values)
            self.stamped(ATTRIBUTES_TOPIC, types.ATTRIBUTES, header, [status])

    def resolution(self, header: Header, size: Size) -> None:
        """The CameraInfo of an uncalibrated camera."""
        self._camera_info(
            header, size, "", [np.zeros(count) for count in (0, 9, 9, 12)], CAMERA_INFO_TOPIC
        )

    def lens(
        self, header: Header, lens: Lens, topic: str = CAMERA_INFO_TOPIC, is_sized: bool = True
    ) -> None:
        """The CameraInfo of a calibrated camera."""
        (fx, fy), (cx, cy) = lens.focal, lens.centre
        projection = np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, 1, 0]], float)
        matrices = [np.array(lens.distortion, float), projection[:, :3], np.eye(3), projection]
        size, model = lens.size if is_sized else (0, 0), lens.distortion_model
        self._camera_info(header, size, model, [m.ravel() for m in matrices], topic)

    def _camera_info(
        self, header: Header, size: Size, model: str, matrices: list[Floats], topic: str
    ) -> None:
        whole = message("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False)
        fields = (size[1], size[0], model, *matrices, 0, 0, whole)
        self.stamped(topic, types.CAMERA_INFO, header, *fields)

    def stamped(self, topic: str, kind: str, header: Header, *fields: Any) -> None:
        """A message of a header and then these fields, in order."""
        self.whole(topic, header.stamp, message(kind, header_message(header), *fields))

    def whole(self, topic: str, time: int, made: Any) -> None:
        """One that `message` has made."""
        kind = made.__msgtype__
        self.write(topic, kind, time, types.typestore().serialize_cdr(made, kind))


def header_message(header: Header) -> Any:
    stamp = message("builtin_interfaces/msg/Time", *divmod(header.stamp, cdr.NANOSECONDS))
    return message("std_msgs/msg/Header", stamp, header.frame_id)


def message(kind: str, *fields: Any) -> Any:
    fields = tuple(encodable(field) if isinstance(field, str) else field for field in fields)
    return types.typestore().types[kind](*fields)


@cache
def _describe(kind: str) -> tuple[str, str]:
    store = types.typestore()
    return store.generate_msgdef(kind, ros_version=2)[0], store.hash_rihs01(kind)
