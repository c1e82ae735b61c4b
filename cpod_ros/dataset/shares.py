"""How many frames to draw from each recording."""

import numpy as np


def shares(lengths: list[int], count: int, rng: np.random.Generator) -> list[int]:
    """Equal for each recording, as far as its length allows: each counts once in the promise."""
    given, order = [0] * len(lengths), np.lexsort(np.array([rng.random(len(lengths)), lengths]))
    for place, index in enumerate(order.tolist()):
        given[index] = min(lengths[index], count // (len(lengths) - place))
        count -= given[index]
    if 0 in given:  # fewer frames than recordings: the long ones must not be favoured
        return np.asarray(rng.permutation(given)).tolist()  # type: ignore[no-any-return]
    return given
