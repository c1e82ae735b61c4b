"""Bring a margins file of an earlier version to the present one. Its boxes stay as they were."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

from cpod_ros.conformal.file.schema import VERSION


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """A key that a later version added has a default that is what the earlier ones meant."""
    data = deepcopy(stored)
    data["version"] = VERSION
    if stored["version"] < 3:
        with suppress(KeyError, TypeError, AttributeError):  # validation says what is damaged
            for entry in data["classes"].values():
                if shape := entry.get("shape"):
                    del shape["usual_aspect"]  # `calibrate` printed by it, and nothing else
    return data
