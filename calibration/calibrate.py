#!/usr/bin/env python3
"""The offline calibration script: the same as `cpod calibrate`."""

import sys

from cpod_ros.cli.main import main

if __name__ == "__main__":
    main(["calibrate", *sys.argv[1:]])
