"""The decimal rule: a typed float means the decimal of at most 15 digits that parses to it, if there is one."""

import numpy as np

from .plan import Array

DIGITS = 15
EXACT_PLACES = 22
"""The last power of ten, and of five, that a float64 holds exactly."""
TENS = np.array([float(10**places) for places in range(EXACT_PLACES + 1)])

_LOWEST_DECADE = -324
_DECADES = np.array([float(f"1e{decade}") for decade in range(_LOWEST_DECADE, 310)])
_SMALLEST_NORMAL = 2.0**-1022


def _places(sizes: Array) -> Array:
    """The decimal places that give each 15 digits."""
    return DIGITS - _LOWEST_DECADE - np.searchsorted(_DECADES, sizes, side="right")


_PLACES = _places((np.arange(2047) << 52).view(np.float64))
_NEXT_DECADE = _DECADES[DIGITS - _LOWEST_DECADE - _PLACES]
# By sign and binade. Some values get 16 digits, but fewer than 2·10¹⁵, which still round right. NaN lets all through.
_SIEVE = np.tile(
    np.r_[np.where((_PLACES > 0) & (_PLACES <= EXACT_PLACES), TENS.take(_PLACES, mode="clip"), np.nan), np.nan], 2
)


def _scaled(values: Array, tens: Array | float) -> tuple[Array, Array]:
    """Digits and whether they are right. Dividing two exact floats rounds just as parsing does."""
    digits = np.rint(values * tens)
    return digits, digits / tens == values


def with_common_places(values: Array) -> tuple[Array, int] | None:
    """Whole numbers m and one k with every value meaning m / 10ᵏ, if that is so."""
    largest = max(-values.min(), values.max())
    if not largest < TENS[DIGITS]:
        return None
    tens = TENS[largest * TENS < TENS[DIGITS]]
    suits_first = _scaled(values[:32], tens[:, None])[1].all(axis=1)
    if suits_first.any():
        for places in dict.fromkeys((int(suits_first.argmax()), len(tens) - 1)):
            digits, right = _scaled(values, tens[places])
            if right.all():
                return digits, places
    return None


def with_own_places(values: Array) -> tuple[Array, Array]:
    """For each finite value, m and k such that it means m / 10ᵏ. One that is no short decimal has k = 0."""
    # A binade holds at most one power of ten, so its exponent and one comparison give a value's decade.
    sizes = np.abs(values)
    binades = sizes.view(np.int64) >> 52
    places = _PLACES.take(binades, mode="clip")
    places -= sizes >= _NEXT_DECADE.take(binades, mode="clip")
    digits, right = _scaled(values, TENS.take(places, mode="clip"))
    remote = np.flatnonzero(places.view(np.uint64) > EXACT_PLACES)
    remote = remote[sizes[remote] > 0]
    if len(remote):
        digits[remote], places[remote], right[remote] = _remote(values[remote])
    right &= sizes > 0
    places *= right
    return np.where(right, digits, values), places


def _remote(values: Array) -> tuple[Array, Array, Array]:
    """The rule where 10ᵏ is no float: write the candidate out and parse it."""
    places = _places(np.abs(values))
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
    """Each float32 as the float64 of its shortest decimal."""
    import pyarrow as pa

    result: Array = pa.array(singles).cast(pa.string()).cast(pa.float64()).to_numpy()
    return result


def may_be_decimal(values: Array) -> Array:
    """A quick sieve that lets every short decimal through, with a few others."""
    tens = _SIEVE[values.view(np.int64) >> 52]
    with np.errstate(all="ignore"):
        gaps = values * tens
        np.rint(gaps, out=gaps)
        gaps /= tens
        gaps -= values
        return np.asarray(~(np.abs(gaps, out=gaps) > 0))
