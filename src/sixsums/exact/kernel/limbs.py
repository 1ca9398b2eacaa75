"""Blocks of numbers as limbs: splitting a column, and multiplying two of them row by row.

A node describes one block. Its value in a row is Σ limb[k] · 2^(24k + EXPONENT), and is at most
2^(BITS + EXPONENT). A block that spans too many binary places for that is WIDE: each row then has
a further exponent of its own, at SHIFTS. MEMBER is its place among the nodes that `karatsuba` multiplies.
"""

import numpy as np

from .fields import FLOAT32
from .loops import peel, survey
from .machine import Pointer, bit_length, bits_of, compiled, floats_at, integers_at, singles_at
from .vectors import LIMB_BITS, LIMB_STRIDE, MOST_LIMBS

LIMBS, COUNT, EXPONENT, BITS, WIDE, SHIFTS, MEMBER, NODE_FIELDS = range(8)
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
    values, found = integers_at(source), node[LIMBS]
    # The zeros that pad a short block must not count among its extremes. Such a block is a copy.
    for row in range(rows, padded):
        values[row] = values[0]
    is_defined = survey(source, padded, found)
    for row in range(rows, padded):
        values[row] = 0
    low, high = floats_at(found)[0], floats_at(found)[1]
    largest = max(bits_of(low) & _MAGNITUDE, bits_of(high) & _MAGNITUDE)
    if not is_defined or largest >= _INFINITY:
        return False
    extent[LOW], extent[HIGH] = min(extent[LOW], low), max(extent[HIGH], high)

    grain = integers_at(found)[2] + 1 if largest else bits_of(1.0)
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
