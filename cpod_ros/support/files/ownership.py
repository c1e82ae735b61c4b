"""An output whose name the user did not give may replace only what cpod itself wrote."""

from pathlib import Path

from cpod_ros.support.errors import CpodError
from cpod_ros.support.files.protection import is_marked_as_output
from cpod_ros.support.files.reading import MEGABYTE

# Each stands near the start or the end of such a file, which survives a copy or a checkout.
SIGNATURES = {
    ".yaml": (b"format: cpod-margins", b"# The simulated vehicle"),
    ".json": (b'{\n  "promise": "',),
    ".html": (b" by cpod_ros ",),
    ".csv": (b"rank,class,recording,stamp,",),
    ".onnx": (b"cpod_ros",),
    ".png": (b"cpod_ros",),
}
TEXT = (".yaml", ".json", ".html", ".csv")  # an editor keeps a file's mark, whatever it writes


def is_own_output(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        ends = file.read(MEGABYTE)
        file.seek(max(path.stat().st_size - MEGABYTE, 0))
        ends += file.read()
    is_signed = any(each in ends for each in SIGNATURES.get(path.suffix, ()))
    return is_signed or (path.suffix not in TEXT and is_marked_as_output(path))


def keep_foreign(path: Path, flag: str) -> None:
    """Refuses a default name that is taken. `flag` gives that output another."""
    if path.is_file() and path.stat().st_size and not is_own_output(path):
        raise CpodError(
            f"{path}: cpod will not replace a file that it did not write; move it, or give {flag}"
        )
