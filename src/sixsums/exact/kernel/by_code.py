"""Exact sums of a column within very many levels, with no sort: each value is added to its level's long integer.

An integer is a few 40-bit digits in 64-bit words, so 2²² values can be added before any carry.
"""

from .fetching import AHEAD, prefetch
from .fields import LEVEL_DIGIT_BITS as BITS
from .machine import floats_at, integers_at

_DIGIT = (1 << BITS) - 1
_FRACTION = (1 << 52) - 1
_MAGNITUDE = (1 << 63) - 1


def exponent_range(values: int, rows: int, ends: int) -> int:
    """Write the least and the greatest exponent of the last bit of any value but zero."""
    least, most = _MAGNITUDE, 0
    for row in range(rows):
        size = integers_at(values)[row] & _MAGNITUDE
        least, most = min(least, size if size else _MAGNITUDE), max(most, size)
    integers_at(ends)[0] = max(min(least, most) >> 52, 1) - 1075
    integers_at(ends)[1] = max(most >> 52, 1) - 1075
    return 0


def add_by_code(values: int, codes: int, rows: int, floor: int, table: int, width: int) -> int:
    """Add each value, in units of 2^floor, to the row of the table that its code names."""
    for row in range(rows):
        prefetch(table + 8 * (integers_at(codes)[min(row + AHEAD, rows - 1)] * width + 1))
        bits = integers_at(values)[row]
        field = (bits & _MAGNITUDE) >> 52
        size = (bits & _FRACTION) | (min(field, 1) << 52)
        whole = -size if bits < 0 else size
        place = max(max(field, 1) - 1075 - floor, 0)
        # This is place // 40 for every place that a float64 can have, without a division.
        digit = place * 52429 >> 21
        shift = place - digit * BITS
        upper = whole >> (BITS - shift)
        total = integers_at(table + 8 * (integers_at(codes)[row] * width + digit))
        total[0] += (whole << shift) & _DIGIT
        total[1] += upper & _DIGIT
        total[2] += upper >> BITS
    return 0


def write_planes(table: int, levels: int, width: int, planes: int) -> int:
    """Write the table's rows as width + 1 planes of digits of at most 2³⁹ in size."""
    for level in range(levels):
        total, carry = integers_at(table + 8 * level * width), 0
        for digit in range(width):
            value = total[digit] + carry
            carry = (value + (1 << BITS - 1)) >> BITS
            floats_at(planes)[digit * levels + level] = value - (carry << BITS)
        floats_at(planes)[width * levels + level] = carry
    return 0
