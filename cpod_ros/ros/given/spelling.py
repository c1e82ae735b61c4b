"""Whether one name is a slip for another."""

import re
from collections.abc import Iterable

LETTERS_FOR_TWO_SLIPS = 10  # two slips turn a shorter name into other words
UNIT_SUFFIX = re.compile(
    r"_(m|s|ms|sec|secs|seconds|meters|metres|mps|mps2|hz|deg|time|distance|file|path)$"
)
# Any node may have a `timeout_ms` or a `model_path` of its own.
COMMON_WORDS = {"deadline", "detector", "model", "rate", "timeout", "track", "max_range"}


def is_near_miss(name: str, meant: str) -> bool:
    if _without_digits(name) == _without_digits(meant):
        return False  # numbered names, such as `alpha1` or `cam2.margins`, are meant to differ
    if UNIT_SUFFIX.sub("", name) == meant and meant not in COMMON_WORDS:
        return True
    allowed = 2 if len(_letters(meant.rpartition(".")[2])) >= LETTERS_FOR_TWO_SLIPS else 1
    return _slips(name, meant) <= allowed


def nearest(name: str, known: Iterable[str]) -> str:
    """One that the name holds, or is part of, comes before one of a like spelling."""
    return min(
        sorted(known),
        key=lambda each: (
            not is_near_miss(name, each),
            each not in name and name not in each,
            _slips(name, each),
        ),
    )


def _without_digits(name: str) -> str:
    return re.sub(r"\d", "", name)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _slips(name: str, meant: str) -> int:
    """Letters to add, drop, change or swap. Case and punctuation do not count."""
    a, b = _letters(name), _letters(meant)
    cost = [[max(i, j) for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            changed = cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])
            cost[i][j] = min(cost[i - 1][j] + 1, cost[i][j - 1] + 1, changed)
            if i > 1 and j > 1 and (a[i - 2], a[i - 1]) == (b[j - 1], b[j - 2]):
                cost[i][j] = min(cost[i][j], cost[i - 2][j - 2] + 1)
    return cost[-1][-1]
