"""The five sums of a line, in loops that cut and multiply at once."""

from typing import Any, TypeAlias

import numpy as np
from numba import types

from . import ledger
from .fields import ADDRESS, COLUMN_FIELDS, FINEST, FLOAT64, GUESS, KIND, STRIDE
from .limbs import BITS, COUNT, EXPONENT, HIGH, LOW, NODE_FIELDS, WHOLE, WIDE
from .machine import F64, I64, Pointer, compiled, floats_at, instruction, integers_at
from .vectors import BLOCK, FLOATS, INTEGERS, LANES, LIMB_BITS, LIMB_STRIDE, Code, every_lane, limb_pairs
from .workspace import Workspace, record

LINE_LIMBS = 3
LINE_BLOCKS = 32  # 2⁵ blocks of 2⁹ rows, each with three products of 2⁴⁶, fit an int64.
LINE_SLOTS = 2 * LINE_LIMBS - 1
LINE_SUMS = ((0,), (1,), (0, 0), (0, 1), (1, 1))

_Cell: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]
"""The columns of a sum, and a limb of each."""


def _cells(*sums: tuple[int, ...]) -> list[_Cell]:
    singles = [(limb,) for limb in range(LINE_LIMBS)]
    return [
        (columns, limbs)
        for columns in sums
        for limbs in (limb_pairs(LINE_LIMBS, LINE_LIMBS, columns[0] == columns[1]) if columns[1:] else singles)
    ]


# Each loop has a column to cut or None, and as many running sums as the registers hold. The loops take turns on a
# stretch of rows, whose limbs must stay in the fastest cache.
_LOOPS: list[tuple[int | None, list[_Cell]]]
if LANES == 8:
    _STRETCH, _LOOPS = BLOCK, [(0, _cells((0,), (0, 0))), (1, _cells((1,), (1, 1), (0, 1)))]
else:
    _STRETCH = BLOCK // 4
    _LOOPS = [(0, _cells((0, 0))), (1, _cells((1, 1))), (None, _cells((0,), (1,))), (None, _cells((0, 1)))]


@instruction(types.boolean, *[types.int64] * 7)
def _line_block(
    builder: Any, x: Any, y: Any, x_exponent: Any, y_exponent: Any, totals: Any, extremes: Any, scratch: Any
) -> Any:
    """Add a block to the five sums of a line, on a guess of each column's unit that is checked along the way.

    Adds to LINE_SLOTS vectors of integers for each of LINE_SUMS, or returns False if the block does not fit
    LINE_LIMBS limbs. `extremes` has a vector of lows and one of highs for each column.
    """
    code, sources, exponents = Code(builder), (x, y), (x_exponent, y_exponent)
    misfit = code.variable(every_lane(0))
    sides = [[code.at(extremes, I64((2 * column + side) * LANES), FLOATS) for side in range(2)] for column in range(2)]
    lows, highs = ([code.variable(builder.load(own[side])) for own in sides] for side in range(2))

    def kept(column: int, row: Any) -> list[Any]:
        return [code.load(scratch, row, LINE_LIMBS * column + limb) for limb in range(LINE_LIMBS)]

    def cut(column: int, first: Any, row: Any) -> list[Any]:
        source = builder.add(sources[column], builder.shl(builder.add(first, row), I64(3)))
        code.prefetch(builder.add(source, I64(8 * BLOCK)))
        value = code.load(source, I64(0))
        code.update(lows[column], code.lower, value)
        code.update(highs[column], code.higher, value)
        slices = code.split(value, exponents[column], LINE_LIMBS)
        # Also true of NaN, which an infinity has become by now.
        code.flag(misfit, builder.fcmp_unordered("!=", code.rounded(slices[0], exponents[column], 0), slices[0]))
        for limb, part in enumerate(slices if column != _LOOPS[-1][0] else ()):
            builder.store(part, code.at(scratch, row, FLOATS, (LINE_LIMBS * column + limb) * LIMB_STRIDE))
        return slices

    sums = {cell: code.variable(code.spread(F64(0))) for _, cells in _LOOPS for cell in cells}
    with code.loop(I64(0), I64(BLOCK), _STRETCH) as first:
        for own, cells in _LOOPS:
            with code.loop(I64(0), I64(_STRETCH), LANES) as row:
                slices = [cut(column, first, row) if column == own else kept(column, row) for column in range(2)]
                for cell in cells:
                    parts = [slices[column][limb] for column, limb in zip(*cell, strict=True)]
                    code.add_product(sums[cell], *[*parts, code.spread(F64(1))][:2])

    for column, (stored_low, stored_high) in enumerate(sides):
        low, high = builder.load(lows[column]), builder.load(highs[column])
        builder.store(low, stored_low)
        builder.store(high, stored_high)
        limit = code.power_of_two(exponents[column], LIMB_BITS * LINE_LIMBS - 1)
        code.flag(misfit, builder.fcmp_ordered(">", code.higher(builder.fneg(low), high), limit))

    fits = code.none(misfit)
    with builder.if_then(fits, likely=True):
        for (columns, limbs), total in sums.items():
            value = builder.load(total)
            for column, limb in zip(columns, limbs, strict=True):
                value = builder.fmul(value, code.power_of_two(builder.neg(exponents[column]), -LIMB_BITS * limb))
            slot = code.at(totals, I64((LINE_SUMS.index(columns) * LINE_SLOTS + sum(limbs)) * LANES), INTEGERS)
            for _ in range(2 if len(set(columns)) < len(set(limbs)) else 1):
                code.update(slot, builder.add, code.integers(value))
    return fits


@compiled
def guess_units(work: Workspace, extents: int) -> bool:
    """Guess both columns' units, and return whether the next blocks may suit `_line_block`.

    That function neither checks for whole numbers nor rescales.
    """
    for index in range(2):
        column, node = record(work.columns, COLUMN_FIELDS, index), record(work.nodes, NODE_FIELDS, index + 1)
        # With one bit of room for a larger value.
        column[GUESS] = node[EXPONENT] + node[BITS] + 2 - LIMB_BITS * LINE_LIMBS
        is_plain = column[KIND] == FLOAT64 and column[STRIDE] == 8 and not node[WIDE]
        if (
            not is_plain
            or node[COUNT] > LINE_LIMBS
            or abs(column[GUESS]) > 400
            or floats_at(extents)[3 * index + WHOLE]
        ):
            return False
    return True


@compiled
def add_line_blocks(work: Workspace, start: int, blocks: int, extents: Pointer) -> int:
    """Add blocks to a line's sums until the guessed units do not suit one, and return the number added."""
    x, y = record(work.columns, COLUMN_FIELDS, 0), record(work.columns, COLUMN_FIELDS, 1)
    a, b, done, beside = x[GUESS], y[GUESS], 0, work.scratch + 4 * BLOCK
    totals, extremes = integers_at(work.scratch), floats_at(beside)
    for lane in range(5 * LINE_SLOTS * LANES):
        totals[lane] = 0
    for lane in range(4 * LANES):
        extremes[lane] = -np.inf if lane & LANES else np.inf
    while done < blocks:
        offset = 8 * (start + done * BLOCK)
        if not _line_block(x[ADDRESS] + offset, y[ADDRESS] + offset, a, b, work.scratch, beside, work.pool):
            break
        done += 1
    if not done:
        return 0
    x[FINEST], y[FINEST] = min(x[FINEST], a), min(y[FINEST], b)
    for slot in range(5 * LINE_SLOTS):
        total = 0
        for lane in range(LANES):
            total += totals[slot * LANES + lane]
        totals[slot] = total
    for index, exponent in enumerate((a, b, 2 * a, a + b, 2 * b)):
        account = record(work.accounts, work.account_width, index)
        ledger.add_limbs(account, exponent - work.floor, record(work.scratch, LINE_SLOTS, index), LINE_SLOTS, 1)
    for column in range(2):
        for lane in range(2 * column * LANES, (2 * column + 1) * LANES):
            extents[3 * column + LOW] = min(extents[3 * column + LOW], extremes[lane])
            extents[3 * column + HIGH] = max(extents[3 * column + HIGH], extremes[lane + LANES])
    return done
