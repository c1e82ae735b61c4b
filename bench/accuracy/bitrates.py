"""What margins made on a good video cover when the same frames are compressed harder."""

import logging
from pathlib import Path

from bench.helpers import common
from cpod_ros import Detector, Inputs, Options, calibrate, evaluate
from cpod_ros.bags.writer import FIRST_STAMP, write_bag
from cpod_ros.images.encodings import CompressedImage
from cpod_ros.messages.cdr import NANOSECONDS, Header
from support.video_encoder import RATE, encode

KILOBITS = (8000, 2000, 500, 200)
LABELS = common.DATA / "data" / "mot15" / "ADL-Rundle-6" / "gt" / "gt.txt"


def recorded_at(kilobits: int) -> Path:
    path = common.WORK / f"street-h264-{kilobits}"
    if not path.exists():
        with write_bag(path) as bag:
            for number, data in encode(
                common.street_video(), "h264", RATE, more=f":bitrate={kilobits}"
            ):
                header = Header(FIRST_STAMP + number * NANOSECONDS // RATE, "camera")
                bag.image(header, CompressedImage("h264", data))
    return path


def main() -> None:
    logging.disable(logging.WARNING)
    detector, inputs = (
        Detector(common.int8_model()),
        Inputs(labels=LABELS, frames="stills", drift=False),
    )
    options = Options(score="multiplicative", confidence=None)
    margins = calibrate(recorded_at(KILOBITS[0]), detector, "person", options, inputs)
    for kilobits in KILOBITS:
        person = evaluate(recorded_at(kilobits), detector, margins, inputs).figures.classes[
            "person"
        ]
        print(
            f"{kilobits} kbit/s: coverage {person.promised.value:.3f}, recall {person.recall:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
