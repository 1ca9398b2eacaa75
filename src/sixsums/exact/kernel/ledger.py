"""Running totals as long integers: 32-bit digits in 64-bit words, so that carries can wait until the end.

An account's first two words hold the range of digits in use. `floor` is the exponent of its lowest bit.
"""

import numpy as np

from .limbs import COUNT, EXPONENT, LIMB_BYTES, LIMBS, SHIFTS
from .loops import TILE, dot_tile
from .machine import Pointer, bit_length, compiled, floats_at, integers_at
from .vectors import LIMB_BITS, LIMB_STRIDE

FIRST, LAST, TOP, DIGITS = range(4)
CLOSED_DIGITS = 2
UNUSED = 1 << 40
_DIGIT = (1 << 32) - 1


@compiled
def _deposit(account: Pointer, value: int, place: int) -> None:
    digit, shift = place >> 5, place & 31
    upper = value >> (32 - shift)
    account[DIGITS + digit] += (value << shift) & _DIGIT
    account[DIGITS + digit + 1] += upper & _DIGIT
    account[DIGITS + digit + 2] += upper >> 32


@compiled
def _widen(account: Pointer, lowest: int, highest: int) -> None:
    account[FIRST] = min(account[FIRST], lowest >> 5)
    account[LAST] = max(account[LAST], (highest >> 5) + 3)


@compiled
def add_limbs(account: Pointer, place: int, totals: Pointer, count: int, times: int) -> None:
    """Add times · Σ totals[k] · 2^(24k), `place` bits above the floor."""
    _widen(account, place, place + LIMB_BITS * (count - 1))
    for k in range(count):
        _deposit(account, times * totals[k], place + LIMB_BITS * k)


@compiled
def add_products(
    account: Pointer, floor: int, left: Pointer, right: Pointer, rows: int, scratch: int, ahead: int, pace: int
) -> None:
    """Add Σ left · right over a block. Only the node of ones has its limbs where its shifts are."""
    place = left[EXPONENT] + right[EXPONENT] - floor
    same = left[LIMBS] == right[LIMBS]
    for i in range(0, left[COUNT], TILE):
        for j in range(i if same else 0, right[COUNT], TILE):
            height, width = min(TILE, left[COUNT] - i), min(TILE, right[COUNT] - j)
            shape = -1 if right[LIMBS] == right[SHIFTS] else 0 if same and i == j else width
            a, b = left[LIMBS] + i * LIMB_BYTES, right[LIMBS] + j * LIMB_BYTES
            dot_tile(a, height, b, shape, rows, scratch, ahead, pace)
            times = 2 if same and i != j else 1
            add_limbs(account, place + LIMB_BITS * (i + j), integers_at(scratch), height + width - 1, times)


@compiled
def add_wide(account: Pointer, floor: int, node: Pointer, rows: int) -> None:
    """Add up a block whose rows each have their own exponent, two limbs at a time."""
    place, shifts = node[EXPONENT] - floor, integers_at(node[SHIFTS])
    highest = 0
    for row in range(rows):
        highest = max(highest, shifts[row])
    _widen(account, place, place + highest + LIMB_BITS * node[COUNT])
    for position in range(0, node[COUNT], 2):
        limb = floats_at(node[LIMBS] + position * LIMB_BYTES)
        for row in range(rows):
            value = np.int64(limb[row])
            if position + 1 < node[COUNT]:
                value += np.int64(limb[row + LIMB_STRIDE]) << LIMB_BITS
            _deposit(account, int(value), place + shifts[row] + LIMB_BITS * position)


@compiled
def close(account: Pointer, digits: Pointer, start: int) -> int:
    """Write the total from digits[start], empty the account, and return the end.

    A closed total is the place of its first digit, the number of its digits, and those in two's complement.
    """
    first, count = account[FIRST], account[LAST] - account[FIRST]
    digits[start], digits[start + 1] = first, count + 1
    start, carry = start + CLOSED_DIGITS, 0
    for place in range(count):
        carry += account[DIGITS + first + place]
        account[DIGITS + first + place] = 0
        digits[start + place] = carry & _DIGIT
        carry >>= 32
    digits[start + count] = carry & _DIGIT
    # No bit from TOP on differs from the sign, in any total that the account has had.
    sign = _DIGIT if carry < 0 else 0
    account[TOP] = max(account[TOP], 32 * first if sign else 0)
    for place in range(count, max((account[TOP] >> 5) - first, 0) - 1, -1):
        if digits[start + place] != sign:
            account[TOP] = max(account[TOP], 32 * (first + place) + bit_length(np.int64(digits[start + place]) ^ sign))
            break
    account[FIRST], account[LAST] = UNUSED, 0
    return int(start + count + 1)


@compiled
def write_closed(digits: Pointer, start: int, unit: int, target: Pointer, length: int) -> int:
    """Write a closed total in `length` digits, and return its end. It is a whole multiple of the bit at `unit`."""
    first, count = int(np.int64(digits[start])), int(np.int64(digits[start + 1]))
    start += CLOSED_DIGITS
    lowest, shift = (unit >> 5) - first, unit & 31
    sign = _DIGIT * (int(np.int64(digits[start + count - 1])) >> 31)
    lower = 0
    for place in range(-1, length):
        index = lowest + place + 1
        digit = int(np.int64(digits[start + min(max(index, 0), count - 1)]))
        upper = 0 if index < 0 else digit if index < count else sign
        target[max(place, 0)] = (upper << 32 | lower) >> shift
        lower = upper
    return int(start + count)
