"""Whether two checkouts give the same margins, evaluations and replays on the real data.

    python bench/unchanged.py /tmp/before    # with the old checkout first on PYTHONPATH
    python bench/unchanged.py /tmp/after
    diff -r /tmp/before /tmp/after

It goes through the `cpod` command alone, so the same script serves any checkout.
"""

import hashlib
import io
import os
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

from rosbags.rosbag2 import Reader

from cpod_ros.cli.main import main

DATA = Path(os.environ.get("CPOD_DATA", Path(__file__).resolve().parents[2] / "shared"))
WORK = Path.home() / ".cache" / "cpod" / "unchanged"
KITTI_CAMERA = "--camera-height 1.65 --camera 1242x375,721.5,721.5,609.6,172.9"
CASES = {
    "bdd": {
        "box": "--alpha 0.1,0.05",
        "paper": "--score additive --combine bonferroni --two-sided",
        "bands": "--score multiplicative --size-bands 3 --classes car --confidence 0.9",
        "coordinate": "--level coordinate --score multiplicative --size-bands 60px",
        "image": "--level image --beta 0.25 --alpha 0.4 --min-height 80 --score-threshold 0.1",
        "risk": "--level risk --min-height 80 --classes car --alpha 0.1,0.2",
    },
    "kitti": {
        "distance": KITTI_CAMERA,
        "horizon": f"{KITTI_CAMERA} --horizon-ms 100 --memory-ms 200 --hold-out 0.3 --alpha 0.2",
        "encounter": "--level encounter --match-classes any",
        "adaptive": "--score adaptive --unit block --alpha 0.2",
        "coordinate": "--level coordinate --two-sided --unit recording",
        "image": "--level image --alpha 0.5 --min-height 40",
        "pixels": "--level risk --loss pixels --alpha 0.2",
        "refused": "--level image --alpha 0.02",
    },
    "mot": {"box": "--classes person", "bands": "--classes person --size-bands 2 --unit block"},
}


def cpod(*arguments: object) -> str:
    """All that it printed, but for progress."""
    said = io.StringIO()
    with redirect_stdout(said), redirect_stderr(said), suppress(SystemExit):
        main([str(argument) for argument in arguments])
    lines = said.getvalue().split("\n")
    return "\n".join(line.split("\r")[-1] for line in lines if "from the cache" not in line)


def made(name: str, *command: object) -> Path:
    if not (WORK / name).exists():
        print(cpod(*command, "-o", WORK / name), end="")
    return WORK / name


def data_sets() -> dict[str, tuple[list[Path], list[Path], Path, list[object]]]:
    """Bags to calibrate on, bags to evaluate on, one to replay, and the detector's flags."""
    darknet, data = DATA / "models" / "darknet", DATA / "data"
    files = [darknet / f"yolov3-tiny.{suffix}" for suffix in ("cfg", "weights")]
    hints = ["--names", darknet / "coco.names", "--size", "640x352"]
    model = made("tiny.onnx", "model", "convert", *files, *hints)
    stills = [made(part, "import", data / "bdd100k" / part) for part in ("calibration", "test")]
    photos = made("photos", "import", some_test_images())
    kitti = [
        made(f"kitti-{file.stem}", "import", file, "--no-images", "--image-size", "1242x375",
             "--detections", data / "kitti" / "det_2d_rrc" / "Car" / file.name)
        for file in sorted((data / "kitti" / "label_02").iterdir())
    ]  # fmt: skip
    mot = [
        made(folder.name, "import", folder, "--no-images", "--detections", folder / "det/det.txt")
        for folder in sorted((data / "mot15").iterdir())
    ]
    recorded: list[object] = ["--detections-topic", "/detections"]
    return {
        "bdd": (stills[:1], stills[1:], photos, ["--model", model]),
        "kitti": (kitti[:14], kitti[14:], kitti[14], recorded),
        "mot": (mot[:8], mot[8:], mot[8], recorded),
    }


def some_test_images(count: int = 40) -> Path:
    """A replay has no cache, so it gets few frames."""
    folder = WORK / "images"
    folder.mkdir(parents=True, exist_ok=True)
    for file in sorted((DATA / "data" / "bdd100k" / "test" / "images").iterdir())[:count]:
        shutil.copyfile(file, folder / file.name)
    return folder


def messages_of(path: Path) -> str:
    with Reader(path) as bag:
        return "".join(
            f"{connection.topic} {time} {hashlib.sha256(data).hexdigest()}\n"
            for connection, time, data in bag.messages()
        )


def record(folder: Path, only: list[str]) -> None:
    for data_set, (calibration, held_out, replayed, detector) in data_sets().items():
        for case, flags in CASES[data_set].items():
            if only and not any(word in f"{data_set}-{case}" for word in only):
                continue
            own = folder / f"{data_set}-{case}"
            own.mkdir(parents=True, exist_ok=True)
            os.chdir(own)
            said = cpod("calibrate", *calibration, *detector, *flags.split())
            if Path("margins.yaml").exists():
                chosen = [*detector, "--margins", "margins.yaml"]
                outputs = ["--json", "figures.json", "--report", "report.html", "--fail-under", 0.9]
                said += cpod("evaluate", *held_out, *chosen, *outputs)
                said += cpod("replay", replayed, *chosen, "-o", "replayed")
                said += cpod("compare", "figures.json", "figures.json")
                said += cpod("audit", replayed, *chosen, "--json", "audit.json")
                Path("replayed.txt").write_text(messages_of(Path("replayed")))
                shutil.rmtree("replayed")
            Path("printed.txt").write_text(said)
            print(own.name, flush=True)


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve(), only=sys.argv[2:])
