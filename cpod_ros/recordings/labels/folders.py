"""A folder with a label file an image, among whatever else an export holds."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path

from cpod_ros.errors import RecordingError
from cpod_ros.files import natural_order
from cpod_ros.recordings.annotation import Label
from cpod_ros.recordings.cdr import MAX_BOXES
from cpod_ros.recordings.labels import documents
from cpod_ros.recordings.labels.formats import bdd100k, kitti, yolo
from cpod_ros.recordings.labels.parsing.table import NotATable, Table
from cpod_ros.recordings.labels.reading import ImageInfo, Reading
from cpod_ros.recordings.ledger import Ledger

LABEL_SUFFIXES = (".xml", ".txt", ".json", ".csv")
PROSE = re.compile(r"(readme|licen[cs]e)(\..*)?\.txt")
SUBSET = re.compile(r"(train|val|test|default)[a-z]*\.txt")
NOT_LABELS = "files that are not labels"


def _visible(files: Iterable[Path], folder: Path, ledger: Ledger) -> list[Path]:
    """Without the copies that Jupyter, macOS and editors keep out of sight."""
    kept = []
    for file in files:
        parts = file.relative_to(folder).parts
        if any(part.startswith(".") or part == "__MACOSX" for part in parts):
            ledger.leave_out("hidden files", file.relative_to(folder))
        else:
            kept.append(file)
    return kept


def label_files(folder: Path, ledger: Ledger) -> list[Path]:
    """All that could hold labels, to judge by their names."""
    files = []
    for path in natural_order(folder.rglob("*")):
        if path.is_symlink() and path.is_dir():
            ledger.leave_out("links to other folders", path.relative_to(folder))
        elif path.suffix.lower() in LABEL_SUFFIXES and not path.is_dir():
            files.append(path)
    return [f for f in _visible(files, folder, ledger) if f.name.lower() not in yolo.NAME_FILES]


def read(folder: Path, reading: Reading) -> None:
    """The first kind of file that holds labels is the folder's format."""
    files = label_files(folder, reading.ledger)
    readers = {
        ".xml": documents.read_xml,
        ".txt": _TextReader(folder).read,
        ".json": _read_bdd100k,
    }
    for suffix in LABEL_SUFFIXES:
        is_settled = bool(reading.named or reading.numbered)
        for file in (file for file in files if file.suffix.lower() == suffix):
            if is_settled or suffix not in readers:
                reading.ledger.leave_out("files of another format", file.relative_to(folder))
            elif not readers[suffix](file, reading):
                reading.ledger.leave_out(NOT_LABELS, file.relative_to(folder))
    if not reading.named and not reading.numbered:
        raise RecordingError(
            f"{folder}: has no VOC, YOLO, KITTI or BDD100K files; name the label file itself"
        )


def _read_bdd100k(file: Path, reading: Reading) -> bool:
    """Any other JSON holds a whole data set, and which one is meant is for the user to say."""
    if is_ours := documents.json_reader(file) is bdd100k.read:
        bdd100k.read(file, reading)
    return is_ours


class _TextReader:
    """YOLO and KITTI object labels."""

    def __init__(self, folder: Path) -> None:
        around = [folder, folder / "labels", *folder.resolve().parents[:2]]
        self._describe = cache(lambda own: yolo.Description.find([own, *around]))

    def read(self, file: Path, reading: Reading) -> bool:
        if PROSE.fullmatch(file.name.lower()):
            return False
        try:
            table = Table(file, reading.ledger)
        except NotATable:
            return False
        if table.first is None:
            if is_frame := not SUBSET.fullmatch(file.name.lower()):
                reading.add(file.name, [])
            return is_frame
        labels: Iterable[Label]
        if is_kitti := _is_kitti(table):
            labels = (kitti.read_label(row, kitti.OBJECT) for row in table.rows())
        else:
            labels = yolo.read_rows(table, self._describe(file.parent), reading.ledger)
        boxes = list(islice(labels, MAX_BOXES + 1))
        if len(boxes) > MAX_BOXES:
            raise RecordingError(f"{file}: has too many boxes; the limit is {MAX_BOXES:,}")
        reading.add(file.name, boxes, ImageInfo(is_relative=not is_kitti))
        return True


def _is_kitti(table: Table) -> bool:
    """A YOLO polygon may be just as wide, but has neither a class's name nor pixels."""
    row = table.first
    if not row or not kitti.has_layout(table, kitti.OBJECT) or len(row.cells) > kitti.COLUMNS + 1:
        return False
    return not row.is_number(0) or row.number(6) > yolo.MAX_SHARE
