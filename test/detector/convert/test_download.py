import hashlib
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cpod_ros.ros.availability import child_environment


class Files(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("X-Repo-Commit", "0" * 40)  # what Hugging Face's client needs
        self.send_header("ETag", self.server.etag)
        super().end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, etag=""):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder)) as server:
        server.etag = etag
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_get_verifies_and_converts_the_authors_files(shared, tiny, cpod, tmp_path):
    with serving(shared / "models" / "darknet") as address:
        cpod("model", "get", "yolov3-tiny", "--mirror", address)
    assert (tmp_path / "yolov3-tiny.onnx").read_bytes() == tiny.read_bytes()


def test_a_wrong_or_missing_download_leaves_nothing(cpod, tmp_path):
    with serving(tmp_path) as address:
        assert "404" in cpod("model", "get", "yolov3", "--mirror", address, expect=2).err
        (tmp_path / "yolov3.cfg").write_text("[net]")
        assert "checksum" in cpod("model", "get", "yolov3", "--mirror", address, expect=2).err
    assert not (tmp_path / "yolov3.onnx").exists()


def get_from_hub(tmp_path, file, served, listed):
    """Run `get` against a hub that serves one file, under the checksum of `listed`."""
    folder = tmp_path / "hub" / "team" / "detector" / "resolve" / "main"
    folder.mkdir(parents=True)
    (folder / file).write_bytes(served)
    with serving(tmp_path / "hub", hashlib.sha256(listed).hexdigest()) as address:
        hub = {
            "HF_ENDPOINT": address,
            "HF_HOME": str(tmp_path / "home"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        command = [
            sys.executable,
            "-m",
            "cpod_ros.cli.main",
            "model",
            "get",
            f"team/detector/{file}",
        ]
        return subprocess.run(
            command, env=child_environment() | hub, capture_output=True, text=True
        )


@pytest.mark.slow
@pytest.mark.parametrize("is_intact", [True, False])
def test_get_takes_a_file_of_a_hugging_face_repository(street, tmp_path, is_intact):
    data = street.model.read_bytes()
    done = get_from_hub(tmp_path, "street.onnx", data if is_intact else data[::-1], data)
    assert done.returncode == (0 if is_intact else 2), done.stderr
    assert (tmp_path / "street.onnx").exists() == is_intact


@pytest.mark.slow
@pytest.mark.parametrize(("file", "is_downloaded"), [("best.pt", False), ("model.bin", True)])
def test_get_of_a_checkpoint_says_how_to_export_it(tmp_path, file, is_downloaded):
    data = b"PK\3\4" + bytes(26) + b"best/data.pkl"
    done = get_from_hub(tmp_path, file, data, data)
    assert done.returncode == 2 and "a PyTorch checkpoint, not ONNX. Export it" in done.stderr
    assert not (tmp_path / file).exists()
    assert any(tmp_path.glob(f"home/**/{file}")) == is_downloaded
