"""Bounded reads, and the one way to write: whole or not at all, and never over an input."""

from cpod_ros.support.files.checksums import sha256_of
from cpod_ros.support.files.ownership import is_own_output, keep_foreign
from cpod_ros.support.files.paths import (
    BAG_METADATA,
    bag_parts,
    cache_folder,
    distinct,
    is_stream,
    natural_order,
)
from cpod_ros.support.files.protection import protecting, refuse_overwrite
from cpod_ros.support.files.reading import MEGABYTE, read_bytes, read_names, read_text, read_yaml
from cpod_ros.support.files.scratch import scratch_folder
from cpod_ros.support.files.writing import cannot_write, staged, together, write_atomically
