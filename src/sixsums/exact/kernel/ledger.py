"""Running totals as long integers: 32-bit digits in 64-bit words, so that carries can wait until the end.

An account's first two words hold the range of digits in use. `floor` is the exponent of its lowest bit.
"""

import numpy as np

from .limbs import COUNT, EXPONENT, LIMB_BYTES, LIMBS, SHIFTS
from .machine import Pointer, compiled, floats_at, integers_at
from .vectors import LIMB_BITS, LIMB_STRIDE, TILE, TWIN_LIMBS, TWIN_SLOTS, dot_tile

FIRST, LAST, DIGITS = range(3)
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
def add_twin_products(
    accounts: tuple[Pointer, Pointer],
    floor: int,
    twins: tuple[Pointer, Pointer],
    right: Pointer,
    rows: int,
    scratch: int,
    ahead: int,
    pace: int,
) -> None:
    dot_tile(twins[0][LIMBS], 0, right[LIMBS], TWIN_LIMBS, rows, scratch, ahead, pace)
    for side in range(2):
        totals = integers_at(scratch + 8 * TWIN_SLOTS * side)
        add_limbs(accounts[side], twins[side][EXPONENT] + right[EXPONENT] - floor, totals, TWIN_SLOTS, 1)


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
    """Write the total in two's complement from digits[start], empty the account, and return the end."""
    carry = 0
    for digit in range(account[FIRST], account[LAST]):
        carry += account[DIGITS + digit]
        account[DIGITS + digit] = 0
        digits[start] = carry & _DIGIT
        carry >>= 32
        start += 1
    digits[start] = carry & _DIGIT
    account[FIRST], account[LAST] = UNUSED, 0
    return start + 1


@compiled
def shifted_digit(digits: Pointer, first: int, last: int, shift: int, place: int) -> int:
    """Return one digit of the number in digits[first:last] times 2^shift, which is known to be whole."""
    sign, window = _DIGIT * (np.int64(digits[last - 1]) >> 31), 0
    for step in range(2):
        index = first + place - (shift >> 5) - step
        window = window << 32 | (0 if index < first else int(np.int64(digits[index]) if index < last else sign))
    return (window >> (32 - (shift & 31))) & _DIGIT
