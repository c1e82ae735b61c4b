"""Phrases that the promises share."""

import math
from itertools import pairwise

from cpod_ros.conformal.units import Unit


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def band_names(edges: list[float]) -> list[str]:
    """One for each size band; without bands, one that is empty."""
    bounds = pairwise([0, *edges, math.inf])
    return [f"{low:g} to {high:g} px" for low, high in bounds] if edges else [""]


def random_object(
    unit: Unit, names: list[str], which: str, has_bands: bool, band: str = "size band"
) -> tuple[str, str]:
    """The groups that a promise holds for one by one, and the object drawn from such a group.

    A crowded unit counts once in each group, so an object drawn from several groups together
    would be drawn with other chances than those that were calibrated.
    """
    is_pooled = unit.name == "object"
    groups = [f"each of {' and '.join(names)}"] * (len(names) > 1 and not is_pooled)
    thing = f"a detected {'one' if groups else ' or '.join(names)}{which}"
    if has_bands:
        groups, thing = [*groups, f"each {band}"], f"{thing} of that {band.split()[-1]}"
    if not is_pooled:
        source = f"those in a new {unit} that has any" if groups else f"a new {unit}"
        thing += f", drawn at random from {source},"
    return f"for {', in '.join(groups)}, " if groups else "", thing


def chance(alpha: float) -> str:
    return f"with probability at least {percent(1 - alpha)}"


def tall(min_height: float) -> str:
    return f" at least {min_height:g} px tall" if min_height else ""
