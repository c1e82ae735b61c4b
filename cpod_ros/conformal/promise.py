"""The promise and its limits, in plain words."""

import math
from itertools import pairwise

from cpod_ros.conformal.file.schema import Method
from cpod_ros.conformal.units import Unit

ASSUMPTION = (
    "Other data than the calibration's: new frames must come from the same distribution, and "
    "the calibration frames must not have trained, tuned or quantized the detector."
)


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def band_names(edges: list[float]) -> list[str]:
    """One for each size band; without bands, one that is empty."""
    bounds = pairwise([0, *edges, math.inf])
    return [f"{low:g} to {high:g} px" for low, high in bounds] if edges else [""]


def promise(
    method: Method,
    alphas: dict[str, float],
    is_exact: bool,
    has_bands: bool = False,
    resolutions: int = 1,
) -> str:
    """One sentence for all the classes.

    Each class and size band has a quantile of its own, so the sentence is about each alone.
    """
    names_at: dict[float, list[str]] = {}
    for name, alpha in alphas.items():
        names_at.setdefault(alpha, []).append(name)
    text = "; ".join(
        _about_an_object(method, names, alpha, has_bands)
        if method.level in ("box", "coordinate")
        else _about_a_frame(method, names, alpha)
        for alpha, names in names_at.items()
    )
    if resolutions > 1:
        text = f"averaged over the calibration's mix of {resolutions} resolutions, {text}"
    if method.confidence:
        groups = " and ".join(["class"] * (len(alphas) > 1) + ["size band"] * has_bands)
        alone = f" (for each {groups} taken alone)" if groups else ""
        text = f"with {percent(method.confidence)} confidence in this calibration{alone}, {text}"
    if not is_exact:
        text = f"approximately, {text}"
    return f"{text[0].upper()}{text[1:]}."


def random_object(unit: Unit, names: list[str], which: str, has_bands: bool) -> tuple[str, str]:
    """The groups that a promise holds for one by one, and the object drawn from such a group.

    A crowded unit counts once in each group, so an object drawn from several groups together
    would be drawn with other chances than those that were calibrated.
    """
    is_pooled = unit.name == "object"
    groups = [f"each of {' and '.join(names)}"] * (len(names) > 1 and not is_pooled)
    thing = f"a detected {'one' if groups else ' or '.join(names)}{which}"
    if has_bands:
        groups, thing = [*groups, "each size band"], f"{thing} of that band"
    if not is_pooled:
        source = f"those in a new {unit} that has any" if groups else f"a new {unit}"
        thing += f", drawn at random from {source},"
    return f"for {', in '.join(groups)}, " if groups else "", thing


def _tall(method: Method) -> str:
    return f" at least {method.min_height:g} px tall" if method.min_height else ""


def _about_an_object(method: Method, names: list[str], alpha: float, has_bands: bool) -> str:
    unit = Unit(method.unit, method.block_seconds)
    each, thing = random_object(unit, names, _tall(method), has_bands)
    chance = f"with probability at least {percent(1 - alpha)}"
    if method.level == "coordinate":
        where = "between its inner and" if method.two_sided else "inside its"
        return f"{each}any one side of {thing} lies {where} safety box {chance}"
    if method.two_sided:
        return f"{each}{thing} has all its sides between its inner and safety box {chance}"
    return f"{each}{thing} lies inside its safety box {chance}"


def _about_a_frame(method: Method, names: list[str], alpha: float) -> str:
    unit, tall = Unit(method.unit, method.block_seconds), _tall(method)
    chance = f"with probability at least {percent(1 - alpha)}"
    frame = "a new frame" if method.unit == "frame" else f"a random frame of a new {unit}"
    kind = names[0] if len(names) == 1 else "such"
    each = "" if len(names) == 1 else f"for each of {' and '.join(names)}, "
    objects = f"{kind} objects{tall}, detected or not,"
    if method.level == "image":
        share = f"at least {percent(1 - method.beta)} of the" if method.beta else "all"
        return (
            f"{each}in {frame} that has any, {share} {objects} lie inside the safety boxes {chance}"
        )
    part = "the pixels of " if method.loss == "pixels" else ""
    return (
        f"{each}in {frame} that has any, on average at most {percent(alpha)} of {part}the "
        f"{objects} lie outside the safety boxes"
    )


def not_covered(method: Method, has_bands: bool, resolutions: int) -> list[str]:
    limits = [ASSUMPTION]
    if method.level in ("box", "coordinate"):
        limits.append(
            "Objects that the detector misses, and boxes that match no object at IoU "
            f"{method.match_iou:g}."
        )
    else:
        limits.append("Frames without such an object, and how many safety boxes are false.")
    if method.level == "coordinate":
        limits.append("The whole box: all four sides hold together less often.")
    if method.min_height:
        limits.append(f"Objects under {method.min_height:g} px tall.")
    parts = "night, rain or one place" if has_bands else "one size, night, rain or one place"
    limits.append(f"Any part of the data taken alone, such as {parts}.")
    if method.unit != "object":
        limits.append(f"The share of all objects pooled: each {method.unit} counts once.")
    if not method.confidence:
        limits.append("This one calibration: the promise is an average over calibration sets.")
    if resolutions != 1:
        limits.append(
            f"Any one of the {resolutions} resolutions taken alone."
            if resolutions
            else "Another resolution than the calibration's, which was not recorded."
        )
    return limits
