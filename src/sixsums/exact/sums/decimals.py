"""The decimal rule: a typed float means the decimal of at most 15 digits that parses to it, if there is one."""

import numpy as np

from . import engines
from .places import DIGITS, LIMIT, REMOTE, TENS, scaled
from .plan import Array

_LOWEST_DECADE = -324
_DECADES = np.array([float(f"1e{decade}") for decade in range(_LOWEST_DECADE, 310)])
_SMALLEST_NORMAL = 2.0**-1022


def with_common_places(values: Array) -> tuple[Array, int] | None:
    """Return whole numbers m and one k such that every value means m / 10ᵏ, or None if none are found."""
    with np.errstate(all="ignore"):
        suits_first = scaled(values[:32], TENS[:, None])[1].all(axis=1)
    if not suits_first.any():
        return None
    engine, places = engines.engine(len(values)), int(suits_first.argmax())
    digits = engine.with_places(values, places)
    if digits is None and (largest := max(-values.min(), values.max())) < LIMIT:
        most = int(np.count_nonzero(largest * TENS < LIMIT)) - 1
        if most > places:
            digits, places = engine.with_places(values, most), most
    return None if digits is None else (digits, places)


def with_own_places(values: Array) -> tuple[Array, Array]:
    """Return m and k for each finite value such that it means m / 10ᵏ, with k = 0 if it is no short decimal."""
    digits, places = engines.engine(len(values)).with_all_places(values)
    if len(remote := np.flatnonzero(places == REMOTE)):
        their_digits, their_places, right = _remote(values[remote])
        digits[remote], places[remote] = np.where(right, their_digits, values[remote]), their_places * right
    return digits, places


def may_be_decimal(values: Array) -> Array:
    """Return a quick mask that holds every short decimal that differs from its float, and a few other values."""
    return np.asarray(engines.engine(len(values)).with_all_places(values)[1] != 0)


def _remote(values: Array) -> tuple[Array, Array, Array]:
    """Return digits, places and whether they parse back to each value, for values whose 10ᵏ is no float."""
    places = DIGITS - _LOWEST_DECADE - np.searchsorted(_DECADES, np.abs(values), side="right")
    digits, right = _parsed_back(values, places)
    # Several decimals parse to one subnormal, and the shortest is the one that was typed.
    subnormal = np.flatnonzero(np.abs(values) < _SMALLEST_NORMAL)
    longest = places[subnormal]
    for fewer in range(1, DIGITS if len(subnormal) else 0):
        shorter, fits = _parsed_back(values[subnormal], longest - fewer)
        rows = subnormal[fits]
        digits[rows], places[rows], right[rows] = shorter[fits], longest[fits] - fewer, True
    return digits, places, right


def _parsed_back(values: Array, places: Array) -> tuple[Array, Array]:
    import pyarrow as pa
    import pyarrow.compute as pc

    # Three roundings of a number below 10¹⁵ move it by less than a half.
    lowest = int(places.min())
    fives = np.array([5**k if k >= 0 else 1 / 5**-k for k in range(lowest, int(places.max()) + 1)], float)
    digits = np.rint(np.ldexp(values, places) * fives[places - lowest])
    parts = (pa.array(part.astype(np.int64)).cast(pa.string()) for part in (digits, -places))
    return digits, pc.binary_join_element_wise(*parts, "e").cast(pa.float64()).to_numpy() == values


def widened(singles: Array) -> Array:
    """Return each float32 as the float64 of its shortest decimal."""
    import pyarrow as pa

    result: Array = pa.array(singles).cast(pa.string()).cast(pa.float64()).to_numpy()
    return result
