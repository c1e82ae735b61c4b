"""Bring a margins file of an earlier version to the present one. Its boxes stay as they were."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

from cpod_ros.margins.drift_model import ONLY_GROSS
from cpod_ros.margins.schema import VERSION

KEY_FRAME_BITS = 0.1  # a coarseness of 1


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """A key that a later version added has a default that is what the earlier ones meant."""
    data = deepcopy(stored)
    data["version"] = VERSION
    if stored["version"] < 3:
        with suppress(KeyError, TypeError, AttributeError, ValueError):  # validation says why
            _to_version_3(data)
    return data


def _to_version_3(data: dict[str, Any]) -> None:
    for entry in data["classes"].values():
        if shape := entry.get("shape"):
            del shape["usual_aspect"]  # `calibrate` printed by it, and nothing else
    if drift := data.get("drift"):
        reach = [drift["level"] * deviation for deviation in drift["deviation"]]
        drift["usual"] = [(m - r, m + r) for m, r in zip(drift["mean"], reach, strict=True)]
        if drift.pop("only_advises", False):  # its level rests on too little driving
            drift["level"], drift["statement"] = None, ONLY_GROSS
    if bits := [each for each in data["source"].get("compression", {}).values() if each]:
        data["source"]["coarseness"] = round(KEY_FRAME_BITS / min(bits), 4)
