"""The decimal rule where a power of ten is a float. NumPy runs it on arrays, and the kernel on one value at a time."""

from typing import Any

import numpy as np

DIGITS = 15
EXACT_PLACES = 22
"""The last power of ten, and of five, that a float64 holds exactly."""
TENS = np.array([float(10**places) for places in range(EXACT_PLACES + 1)])
REMOTE = -1
"""The places of a value too large or too small for this rule."""

LIMIT = float(10**DIGITS)
_LEAST = 10 ** (DIGITS - 1) / 10**EXACT_PLACES
# Taken greedily, these add up to any number of places from 0 to EXACT_PLACES.
_STEPS = tuple((step, float(10**step)) for step in (8, 7, 4, 2, 1))


def either(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Return `np.where` of the arguments; the kernel replaces this, as Numba's would make an array of one value."""
    return np.where(condition, if_true, if_false)


def scaled(values: Any, tens: Any) -> tuple[Any, Any]:
    """Return the digits of values · tens, and whether they are few enough and give each value back.

    Dividing two exact floats rounds just as parsing does.
    """
    digits = np.rint(values * tens)
    return digits, (digits / tens == values) & (np.abs(digits) <= LIMIT)


def in_full(values: Any) -> tuple[Any, Any]:
    """Return m, with all 15 digits, and k such that a value means m / 10ᵏ; k is 0 if it is no short decimal."""
    sizes, tens, places = np.abs(values), 1.0, 0
    for step, factor in _STEPS:
        has_room = sizes * tens < LIMIT / factor
        tens, places = either(has_room, tens * factor, tens), places + has_room * step
    digits, right = scaled(values, tens)
    is_near = (sizes >= _LEAST) & (sizes < LIMIT)
    right &= is_near
    return either(right, digits, values), places * right + REMOTE * (~is_near & (sizes > 0))
