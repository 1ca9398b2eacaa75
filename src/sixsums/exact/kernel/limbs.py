"""Blocks of numbers as limbs: splitting a column, and multiplying two of them row by row.

A node describes one block. Its value in a row is Σ limb[k] · 2^(24k + EXPONENT), and is at most
2^(BITS + EXPONENT). A block that spans too many binary places for that is WIDE: each row then has
a further exponent of its own, at SHIFTS.
"""

import numpy as np

from .fields import FLOAT32
from .machine import Pointer, bit_length, bits_of, compiled, float_of, floats_at, integers_at, singles_at
from .vectors import LIMB_BITS, LIMB_STRIDE, MOST_LIMBS, TWIN_LIMBS, peel

LIMBS, COUNT, EXPONENT, BITS, WIDE, SHIFTS, NODE_FIELDS = range(7)
LOW, HIGH, WHOLE = range(3)
LIMB_BYTES = 8 * LIMB_STRIDE

_MAGNITUDE = (1 << 63) - 1
_FRACTION = (1 << 52) - 1
_INFINITY = 0x7FF << 52
_RADIX = 2.0**LIMB_BITS


@compiled
def copy(address: int, stride: int, kind: int, rows: int, target: int) -> None:
    """Put rows side by side, with float32 widened. The loops with a constant stride are the ones that vectorise."""
    if kind == FLOAT32 and stride == 4:
        for row in range(rows):
            floats_at(target)[row] = singles_at(address)[row]
    elif kind == FLOAT32:
        for row in range(rows):
            floats_at(target)[row] = singles_at(address + row * stride)[0]
    elif stride == 8:
        for row in range(rows):
            integers_at(target)[row] = integers_at(address)[row]
    else:
        for row in range(rows):
            integers_at(target)[row] = integers_at(address + row * stride)[0]


@compiled
def _describe(node: Pointer, bits: int, exponent: int, wide: int) -> None:
    node[BITS], node[EXPONENT], node[WIDE] = bits, exponent, wide
    node[COUNT] = (bits + LIMB_BITS) // LIMB_BITS


@compiled
def _cut(source: int, rows: int, node: Pointer) -> None:
    """Write int64 values as limbs, using the source up."""
    rest = integers_at(source)
    for position in range(node[COUNT]):
        limb = floats_at(node[LIMBS] + position * LIMB_BYTES)
        for row in range(rows):
            carry = (rest[row] >> LIMB_BITS) + ((rest[row] >> (LIMB_BITS - 1)) & 1)
            limb[row] = np.int32(rest[row] - (carry << LIMB_BITS))
            rest[row] = carry


@compiled
def split_integers(source: int, rows: int, padded: int, node: Pointer, extent: Pointer) -> None:
    values = integers_at(source)
    low = high = values[0]
    for row in range(rows):
        low, high = min(low, values[row]), max(high, values[row])
    extent[LOW], extent[HIGH] = min(extent[LOW], float(low)), max(extent[HIGH], float(high))
    _describe(node, bit_length(max(high, ~low)), 0, 0)
    _cut(source, padded, node)


@compiled
def split_floats(source: int, rows: int, padded: int, node: Pointer, extent: Pointer, scratch: int) -> bool:
    """Write float64 values as limbs, and return False if one is not finite."""
    values = integers_at(source)
    # Floats of one sign are ordered like their bits, and integer extremes vectorise and notice NaN.
    least = most = values[0]
    most_negative, finest = np.uint64(0), np.uint64(_INFINITY)
    for row in range(rows):
        bits = values[row]
        least, most, most_negative = min(least, bits), max(most, bits), max(most_negative, np.uint64(bits))
        size = bits & _MAGNITUDE
        last_bit = float_of(size) - float_of(size & (size - 1) if bits & _FRACTION else 0)
        finest = min(finest, np.uint64(bits_of(last_bit) - 1))
    low = int(np.int64(most_negative)) if least < 0 else least
    high = most if most >= 0 else least
    largest = max(low & _MAGNITUDE, high & _MAGNITUDE)
    if largest >= _INFINITY:
        return False
    extent[LOW], extent[HIGH] = min(extent[LOW], float_of(low)), max(extent[HIGH], float_of(high))

    grain = int(np.int64(finest)) + 1 if largest else bits_of(1.0)
    exponent = (grain >> 52) - 1023 if grain >> 52 else bit_length(grain) - 1075
    top = (largest >> 52) - 1022 if largest else 0
    if exponent < 0:
        extent[WHOLE] = 0.0
    _describe(node, top - exponent, exponent, 0)
    if node[COUNT] <= MOST_LIMBS and exponent > -900 and top < 900:
        peel(source, padded, exponent, node[COUNT], node[LIMBS])
        return True

    _describe(node, 53, exponent, 1)
    significands, shifts = integers_at(scratch), integers_at(node[SHIFTS])
    for row in range(padded):
        bits = values[row]
        field = (bits & _MAGNITUDE) >> 52
        shift = max(field, 1) - 1075 - exponent
        size = ((bits & _FRACTION) | (min(field, 1) << 52)) >> min(max(-shift, 0), 63)
        significands[row] = -size if bits < 0 else size
        shifts[row] = max(shift, 0)
    _cut(scratch, padded, node)
    return True


@compiled
def are_twins(left: Pointer, right: Pointer, twin: Pointer, twin_right: Pointer) -> bool:
    """Return whether two pairs share their right node, and their left ones lie side by side."""
    are_alike = left[COUNT] == twin[COUNT] == right[COUNT] == TWIN_LIMBS and not twin[WIDE]
    return bool(
        are_alike and twin_right[SHIFTS] == right[SHIFTS] and twin[LIMBS] == left[LIMBS] + TWIN_LIMBS * LIMB_BYTES
    )


@compiled
def _carry(limb: Pointer, rows: int) -> None:
    for row in range(rows):
        carry = np.rint(limb[row] * (1 / _RADIX))
        limb[row] -= carry * _RADIX
        limb[row + LIMB_STRIDE] += carry


@compiled
def multiply(left: Pointer, right: Pointer, rows: int, product: Pointer) -> None:
    """Write the product of two nodes in each row as limbs, by long multiplication."""
    wide = left[WIDE] | right[WIDE]
    _describe(product, left[BITS] + right[BITS], left[EXPONENT] + right[EXPONENT], wide)
    for position in range(product[COUNT]):
        limb = floats_at(product[LIMBS] + position * LIMB_BYTES)
        for row in range(rows):
            limb[row] = 0.0
    for position in range(product[COUNT]):
        limb = floats_at(product[LIMBS] + position * LIMB_BYTES)
        last = min(left[COUNT] - 1, position)
        for i in range(max(0, position - right[COUNT] + 1), last + 1):
            a = floats_at(left[LIMBS] + i * LIMB_BYTES)
            b = floats_at(right[LIMBS] + (position - i) * LIMB_BYTES)
            for row in range(rows):
                limb[row] += a[row] * b[row]
            # 64 products of 2⁴⁶ and a carry stay within 2⁵³.
            if (last - i) & 63 == 0 and position + 1 < product[COUNT]:
                _carry(limb, rows)
    if wide:
        shifts, a, b = integers_at(product[SHIFTS]), integers_at(left[SHIFTS]), integers_at(right[SHIFTS])
        for row in range(rows):
            shifts[row] = a[row] * left[WIDE] + b[row] * right[WIDE]
