"""SHA-256 of inputs, as `sha256sum` gives it."""

import hashlib
import os
from pathlib import Path

from cpod_ros.support.files.reading import MEGABYTE


def sha256_of(path: Path) -> str:
    """Of a folder: of what `sha256sum` lists for all its files, as ./NAME and in byte order."""
    digest = hashlib.sha256()
    if path.is_dir():
        files = {os.fsencode(f.relative_to(path)): f for f in path.rglob("*") if f.is_file()}
        for name in sorted(files):
            digest.update(sha256_of(files[name]).encode() + b"  ./" + name + b"\n")
    else:
        with path.open("rb") as file:
            while block := file.read(MEGABYTE):
                digest.update(block)
    return digest.hexdigest()
