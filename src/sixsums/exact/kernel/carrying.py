"""Some entries of planes of digits, gathered and carried in one sweep."""

import numpy as np

from .fields import PLANE_DIGIT_BITS
from .machine import compiled, floats_at, integers_at

_BASE = 2.0**PLANE_DIGIT_BITS


@compiled
def _add_gathered(plane: int, positions: int, rows: int, totals: int) -> None:
    source, places, target = floats_at(plane), integers_at(positions), floats_at(totals)
    for row in range(rows):
        target[row] += source[places[row]]


@compiled
def _split_off_digits(totals: int, rows: int, digits: int) -> bool:
    """Write each total's last digit, leave its carry in its place, and say whether any digit is not zero."""
    values, is_used = floats_at(totals), False
    for row in range(rows):
        carry = np.rint(values[row] * (1 / _BASE))
        digit = values[row] - carry * _BASE
        floats_at(digits)[row] = digit
        values[row] = carry
        is_used |= digit != 0
    return is_used


def gather_carried(planes: int, count: int, positions: int, rows: int, found: int, used: int) -> int:
    """Write the planes that are not all zero with their places in `used`, and return their number.

    `planes` has an address or 0 for each place. The row of `found` after the first `count` holds the carries.
    """
    carries, written = found + 8 * rows * count, 0
    for row in range(rows):
        floats_at(carries)[row] = 0.0
    for place in range(count):
        if integers_at(planes)[place]:
            _add_gathered(integers_at(planes)[place], positions, rows, carries)
        if _split_off_digits(carries, rows, found + 8 * rows * written):
            integers_at(used)[written] = place
            written += 1
    return written
