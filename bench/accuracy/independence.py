"""Bags that look like more evidence than they are, through the whole of `calibrate`."""

import logging

from support.studies.independence import (
    TRIALS,
    labelled_every_2_s,
    run,
    silent_detector,
    split_drive,
)


def main() -> None:
    logging.disable(logging.WARNING)
    for bags in (split_drive, labelled_every_2_s, silent_detector):
        print(f"{bags.__name__}: {run(bags, TRIALS)}", flush=True)


if __name__ == "__main__":
    main()
