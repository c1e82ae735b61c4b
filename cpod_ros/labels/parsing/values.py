"""Flags and ids, which tools and people write as booleans, numbers or text."""

import re
from collections.abc import Mapping
from functools import lru_cache

from cpod_ros.support.errors import RecordingError

YES = {"true", "yes", "t", "y", "on"}
NO = {"false", "no", "f", "n", "off", "", "none", "null", "unspecified"}
NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?")
WHOLE_NUMBER = re.compile(r"\+?(-?)0*(\d+)(?:[.,]0*)?")
# In order of preference, and as `plain_name` spells them.
TRACK_NAMES = (
    *("trackid", "track", "trackerid", "trackingid", "instanceid"),
    *("objectid", "objid", "targetid", "identity", "scalabelid"),
)


def as_flag(value: object) -> bool:
    """Raises ValueError for what says neither yes nor no."""
    text = str(value).strip().lower()
    if text in YES or text in NO:
        return text in YES
    if not NUMBER.fullmatch(text):
        raise ValueError(f"'{text[:40]}' is neither true nor false")
    return float(text.replace(",", ".")) != 0


def is_set(value: object, place: str) -> bool:
    """`place` names the file and the flag."""
    try:
        return as_flag(value)
    except ValueError as error:
        raise RecordingError(f"{place}: {error}") from error


def as_id(value: object) -> str:
    """One spelling for 7, 7.0 and "007". Empty for what is neither a number nor text."""
    if type(value) is int:
        return str(value)
    if not isinstance(value, float | str):
        return ""
    whole = WHOLE_NUMBER.fullmatch(text := str(value).strip())
    return whole[1] + whole[2] if whole else text


def track_of(fields: Mapping[str, object], attributes: Mapping[str, object]) -> str:
    """An object's track id. Its format's own field `id` counts boxes; a user's attribute not."""
    for given, names in ((fields, TRACK_NAMES), (attributes, (*TRACK_NAMES, "id"))):
        for key in _keys_named(tuple(given), names):
            if track := as_id(given[key]):
                return track
    return ""


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache(maxsize=64)  # a file's objects mostly have the same keys
def _keys_named(keys: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    plain = {plain_name(key): key for key in keys}
    return [plain[name] for name in names if name in plain]
