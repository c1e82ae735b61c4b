"""Download published models and check them against their checksums."""

import hashlib
import http.client
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import onnx

from cpod_ros.core.boxes import Size
from cpod_ros.detector.convert import darknet
from cpod_ros.support.errors import ModelError, one_line
from cpod_ros.support.files import MEGABYTE, cache_folder, read_names, staged
from cpod_ros.support.progress import progress

WEIGHTS = "https://pjreddie.com/media/files"
SOURCE = (
    "https://raw.githubusercontent.com/pjreddie/darknet/f6afaabcdf85f77e7aff2ec55c020c0e297c77f9"
)
TIMEOUT_S = 60


@dataclass(frozen=True)
class Remote:
    base: str
    path: str
    checksum: str
    algorithm: str = "sha256"


NAMES = Remote(
    SOURCE, "data/coco.names", "634a1132eb33f8091d60f2c346ababe8b905ae08387037aed883953b7329af84"
)
PUBLISHED = {
    "yolov3": (
        Remote(
            SOURCE,
            "cfg/yolov3.cfg",
            "22489ea38575dfa36c67a90048e8759576416a79d32dc11e15d2217777b9a953",
        ),
        Remote(WEIGHTS, "yolov3.weights", "520878f12e97cf820529daea502acca380f1cb8e", "sha1"),
    ),
    "yolov3-tiny": (
        Remote(
            SOURCE,
            "cfg/yolov3-tiny.cfg",
            "84eb7a675ef87c906019ff5a6e0effe275d175adb75100dcb47f0727917dc2c7",
        ),
        Remote(WEIGHTS, "yolov3-tiny.weights", darknet.TINY_SHA256),
    ),
}


def get_published(name: str, size: Size, mirror: str | None = None) -> onnx.ModelProto:
    cfg, weights, names = (_fetch(remote, mirror) for remote in (*PUBLISHED[name], NAMES))
    return darknet.convert(cfg, weights, read_names(names), size)


def get_from_hub(name: str, revision: str | None, sha256: str | None) -> Path:
    """The local copy of OWNER/REPOSITORY/FILE."""
    from huggingface_hub import hf_hub_download

    parts = name.removeprefix("hf://").removeprefix("hf:").replace(":", "/").split("/", 2)
    if len(parts) < 3:
        known = ", ".join(PUBLISHED)
        raise ModelError(f"{name}: give one of {known}, or OWNER/REPOSITORY/FILE on Hugging Face")
    try:
        path = Path(hf_hub_download("/".join(parts[:2]), parts[2], revision=revision))
    except Exception as error:  # its errors come from whichever HTTP client it uses
        raise ModelError(f"{name}: cannot be downloaded: {one_line(error)}") from error
    blob = path.resolve().name  # the Hub names a large file by its SHA-256
    expected = sha256 or (blob if len(blob) == 64 else None)
    if expected and _checksum(path, "sha256") != expected.lower():
        raise ModelError(f"{name}: its SHA-256 is {_checksum(path, 'sha256')}, not {expected}")
    return path


def _fetch(remote: Remote, mirror: str | None) -> Path:
    path = cache_folder() / "downloads" / Path(remote.path).name
    if path.is_file() and _checksum(path, remote.algorithm) == remote.checksum:
        return path
    url = f"{mirror.rstrip('/')}/{path.name}" if mirror else f"{remote.base}/{remote.path}"
    with staged(path) as draft:
        with draft.open("wb") as file:
            for chunk in _download(url, path.name):
                if file.tell() > darknet.MAX_WEIGHTS_BYTES:
                    raise ModelError(f"{url}: larger than any model that can be converted")
                file.write(chunk)
        found = _checksum(draft, remote.algorithm)
        if found != remote.checksum:
            raise ModelError(f"{url}: its checksum is {found}, not {remote.checksum}")
    return path


def _download(url: str, name: str) -> Iterator[bytes]:
    try:
        request = urllib.request.Request(url, headers={"User-Agent": "cpod_ros"})
        with urllib.request.urlopen(request, timeout=TIMEOUT_S) as reply:
            total = int(reply.headers.get("Content-Length", 0)) // MEGABYTE + 1
            yield from progress(iter(lambda: reply.read(MEGABYTE), b""), f"{name} (MB)", total)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ModelError(f"{url}: cannot be downloaded: {one_line(error)}") from error


def _checksum(path: Path, algorithm: str) -> str:
    return hashlib.new(algorithm, path.read_bytes()).hexdigest()
