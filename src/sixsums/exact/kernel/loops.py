"""The vector loops over a block's limbs: measuring a column, cutting it, and multiplying two."""

import math
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types

from .machine import F64, I64, instruction
from .vectors import (
    FLOATS,
    INTEGERS,
    LANES,
    LIMB_BITS,
    LIMB_STRIDE,
    MOST_LIMBS,
    MOST_RUNNING,
    Code,
    every_lane,
    limb_pairs,
)

TILE = 4


@instruction(types.boolean, *[types.int64] * 3)
def survey(builder: Any, source: Any, rows: Any, found: Any) -> Any:
    """Write the least of some floats, the greatest, and one less than the bits of their finest bit that is set.

    Returns False if one is NaN. Where all are zero, the third is infinite.
    """
    code = Code(builder)
    low, high, finest = (code.variable(code.spread(F64(start))) for start in (math.inf, -math.inf, math.inf))
    undefined = code.variable(every_lane(0))
    with code.loop(I64(0), rows, LANES) as row:
        value = code.load(source, row)
        code.update(low, code.lower, value)
        code.update(high, code.higher, value)
        code.flag(undefined, builder.fcmp_unordered("uno", value, value))
        size = builder.and_(builder.bitcast(value, INTEGERS), every_lane((1 << 63) - 1))
        has_fraction = builder.icmp_unsigned("!=", builder.shl(size, every_lane(12)), every_lane(0))
        rest = builder.select(has_fraction, builder.and_(size, builder.sub(size, every_lane(1))), every_lane(0))
        last_bit = builder.fsub(builder.bitcast(size, FLOATS), builder.bitcast(rest, FLOATS))
        # One less makes NaN of a zero, which `lower` passes over.
        below = builder.bitcast(builder.sub(builder.bitcast(last_bit, INTEGERS), every_lane(1)), FLOATS)
        builder.store(code.lower(below, builder.load(finest)), finest)
    for place, (lanes, operation) in enumerate([(low, code.lower), (high, code.higher), (finest, code.lower)]):
        builder.store(code.across(builder.load(lanes), operation), code.at(found, I64(place), F64))
    return code.none(undefined)


@instruction(types.void, *[types.int64] * 5)
def peel(builder: Any, source: Any, rows: Any, exponent: Any, count: Any, limbs: Any) -> None:
    """Write floats that are multiples of 2^exponent as `count` limbs."""
    code = Code(builder)
    for case in code.cases(count, range(1, MOST_LIMBS + 1)):
        with code.loop(I64(0), rows, LANES) as row:
            for limb, part in enumerate(code.split(code.load(source, row), exponent, case)):
                whole = builder.fmul(part, code.power_of_two(builder.neg(exponent), -LIMB_BITS * limb))
                builder.store(whole, code.at(limbs, row, FLOATS, limb * LIMB_STRIDE), align=8)


@instruction(types.void, *[types.int64] * 8)
def dot_tile(
    builder: Any, left: Any, height: Any, right: Any, width: Any, rows: Any, totals: Any, ahead: Any, pace: Any
) -> None:
    """Set totals[k] to the sum over rows and i + j = k of left[i] · right[j], for up to TILE limbs a side.

    A width of 0 means that right is left; -1, that right is 1. Meanwhile memory from `ahead` on is fetched at `pace`
    bytes a row, so that reading the next block overlaps the arithmetic on this one.
    """
    code = Code(builder)

    def dot(cells: list[tuple[int, int]], is_by_one: bool) -> dict[tuple[int, int], Any]:
        # Enough independent running sums to hide the latency of a multiply-add.
        copies = 1 if len(cells) >= 8 else 2 if len(cells) >= 3 else 4
        sums = {cell: [code.variable(code.spread(F64(0))) for _ in range(copies)] for cell in cells}
        with code.loop(I64(0), rows, LANES * copies) as first:
            for copy in range(copies):
                row = builder.add(first, I64(copy * LANES))
                code.prefetch(builder.add(ahead, builder.mul(row, pace)))
                for i, j in cells:
                    other = code.spread(F64(1)) if is_by_one else code.load(right, row, j)
                    code.add_product(sums[i, j][copy], code.load(left, row, i), other)
        return {cell: code.integers(reduce(builder.fadd, map(builder.load, own))) for cell, own in sums.items()}

    shapes = {8 * h + w: (h, w) for h in range(1, TILE + 1) for w in range(-1, TILE + 1)}
    for case in code.cases(builder.add(builder.shl(height, I64(3)), width), list(shapes)):
        tall, wide = shapes[case]
        cells = limb_pairs(tall, abs(wide) or tall, square=not wide)
        at_once = len(cells) if len(cells) <= MOST_RUNNING else len(cells) // 2
        diagonals = dict.fromkeys(map(sum, cells), ir.Constant(INTEGERS, None))
        for start in range(0, len(cells), at_once):
            for (i, j), whole in dot(cells[start : start + at_once], wide < 0).items():
                for _ in range(2 if not wide and i != j else 1):
                    diagonals[i + j] = builder.add(diagonals[i + j], whole)
        for position, lanes in diagonals.items():
            builder.store(code.total(lanes), code.at(totals, I64(position), I64))
