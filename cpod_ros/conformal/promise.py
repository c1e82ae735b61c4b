"""The promise and its limits, in plain words."""

from cpod_ros.conformal.schema import Method
from cpod_ros.conformal.units import Unit

ASSUMPTION = (
    "Other data than the calibration's: new frames must come from the same distribution, and "
    "the calibration frames must not have trained, tuned or quantized the detector."
)


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def promise(method: Method, alphas: dict[str, float], is_exact: bool) -> str:
    """One sentence for all the classes."""
    names_at: dict[float, list[str]] = {}
    for name, alpha in alphas.items():
        names_at.setdefault(alpha, []).append(name)
    text = "; ".join(_clause(method, names, alpha) for alpha, names in names_at.items())
    if method.confidence:
        text = f"with {percent(method.confidence)} confidence in this calibration, {text}"
    if not is_exact:
        text = f"approximately, {text}"
    return f"{text[0].upper()}{text[1:]}."


def _clause(method: Method, names: list[str], alpha: float) -> str:
    unit = Unit(method.unit, method.block_seconds)
    tall = f" at least {method.min_height:g} px tall" if method.min_height else ""
    chance = f"with probability at least {percent(1 - alpha)}"
    if method.level in ("box", "coordinate"):
        thing = f"a detected {' or '.join(names)}{tall}"
        if method.unit != "object":
            thing += f", drawn at random from a new {unit},"
        if method.level == "coordinate":
            where = "between its inner and" if method.two_sided else "inside its"
            return f"any one side of {thing} lies {where} safety box {chance}"
        if method.two_sided:
            return f"{thing} has all its sides between its inner and safety box {chance}"
        return f"{thing} lies inside its safety box {chance}"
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
