"""Label files of any supported format, recognised by their content."""

from pathlib import Path
from zipfile import is_zipfile

from cpod_ros.labels import files, folders
from cpod_ros.labels.names import refuse_marked_copies
from cpod_ros.labels.reading import LabelSet, Reading
from cpod_ros.support.errors import RecordingError


def read_labels(path: Path) -> LabelSet:
    """Logs one warning that counts all that was left out."""
    if not path.exists():
        raise RecordingError(f"{path}: no such file or folder")
    if (path / "gt" / "gt.txt").is_file():
        path = path / "gt" / "gt.txt"
    reading = Reading(path)
    if path.is_dir():
        folders.read(path, reading)
    elif not path.is_file():
        raise RecordingError(f"{path}: not a file")
    elif is_zipfile(path):
        raise RecordingError(
            f"{path}: a ZIP archive or a spreadsheet; unpack it, or save it as CSV"
        )
    else:
        files.read(path, reading)
    refuse_marked_copies(path, reading.named)
    return reading.finish()
