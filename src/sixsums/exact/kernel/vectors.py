"""The innermost loops, written as LLVM vector code so that their running sums stay in registers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .loader import processor
from .machine import F64, I32, I64, instruction

LANES = 8 if "+avx512f" in processor()[1] else 4

LIMB_BITS = 24
MOST_LIMBS = 8
BLOCK = 512  # At most 2⁷ rows a lane.
STEP = 4 * LANES  # A block is padded with zeros to a multiple of this, so that no loop has a remainder.
TILE = 4
# Two nodes of this many limbs can share the loads of a third, if there are registers for 18 running sums.
TWIN_LIMBS = 3 if LANES == 8 else 1
TWIN_SLOTS = 2 * TWIN_LIMBS - 1
# Limbs lie one cache line more than a page apart, so that they do not compete for the same cache sets.
LIMB_STRIDE = BLOCK + 8

LINE_LIMBS = 3
LINE_BLOCKS = 32  # 2⁵ blocks of 2⁹ rows, each with three products of 2⁴⁶, fit an int64.
LINE_SLOTS = 2 * LINE_LIMBS - 1
LINE_SUMS = ((0,), (1,), (0, 0), (0, 1), (1, 1))

_FLOATS, _INTEGERS = ir.VectorType(F64, LANES), ir.VectorType(I64, LANES)


class _Code:
    """Vector operations on an LLVM builder."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, signature, name), arguments)

    def spread(self, value: Any) -> Any:
        first = self.builder.insert_element(ir.Constant(_FLOATS, None), value, I32(0))
        return self.builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(I32, LANES), None))

    def power_of_two(self, exponent: Any, offset: int, factor: float = 1.0) -> Any:
        """Return a vector with factor · 2^(exponent + offset) in every lane."""
        bits = self.builder.shl(self.builder.add(exponent, I64(1023 + offset)), I64(52))
        return self.spread(self.builder.fmul(self.builder.bitcast(bits, F64), F64(factor)))

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def update(self, variable: Any, operation: Any, value: Any) -> None:
        self.builder.store(operation(self.builder.load(variable), value), variable)

    def at(self, address: Any, index: Any, kind: Any, offset: int = 0) -> Any:
        """Return a pointer to the 8-byte element index + offset."""
        distance = self.builder.shl(self.builder.add(index, I64(offset)), I64(3))
        return self.builder.inttoptr(self.builder.add(address, distance), kind.as_pointer())

    def load(self, address: Any, row: Any, limb: int = 0) -> Any:
        return self.builder.load(self.at(address, row, _FLOATS, limb * LIMB_STRIDE), align=1)

    def prefetch(self, address: Any) -> None:
        line = self.builder.inttoptr(address, cgutils.voidptr_t)
        self.call("llvm.prefetch.p0", ir.VoidType(), line, I32(0), I32(3), I32(1))

    def add_product(self, total: Any, left: Any, right: Any) -> None:
        operands = left, right, self.builder.load(total)
        self.builder.store(self.call(f"llvm.fmuladd.v{LANES}f64", _FLOATS, *operands), total)

    def lower(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered("<", a, b), a, b)

    def higher(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", a, b), a, b)

    def rounded(self, value: Any, exponent: Any, limb: int) -> Any:
        """Return a value rounded to a multiple of a limb's unit: adding 1.5 · 2⁵² units pushes every lower bit out."""
        shifter = self.power_of_two(exponent, LIMB_BITS * limb + 52, 1.5)
        return self.builder.fsub(self.builder.fadd(value, shifter), shifter)

    def integers(self, wholes: Any) -> Any:
        """Return whole floats of at most 2⁵³ in size as integers."""
        if LANES == 8:
            return self.builder.fptosi(wholes, _INTEGERS)
        # AVX2 converts one lane at a time. Instead, a shifter leaves each half of a value in the low bits of a float.
        builder, (high, low) = self.builder, (self.spread(F64(1.5 * 2.0**bits)) for bits in (84, 52))
        upper = builder.fadd(wholes, high)
        lower = builder.fadd(builder.fsub(wholes, builder.fsub(upper, high)), low)
        upper, lower, low = (builder.bitcast(value, _INTEGERS) for value in (upper, lower, low))
        return builder.add(builder.shl(upper, ir.Constant(_INTEGERS, [32] * LANES)), builder.sub(lower, low))

    def split(self, value: Any, exponent: Any, count: int) -> list[Any]:
        """Return slices that add up to a value, lowest first, where slice k > 0 is a multiple of 2^(exponent + 24k)."""
        slices = []
        for limb in range(count - 1, 0, -1):
            slices.append(self.rounded(value, exponent, limb))
            value = self.builder.fsub(value, slices[-1])
        return [value, *reversed(slices)]

    @contextmanager
    def loop(self, start: Any, stop: Any, step: int) -> Iterator[Any]:
        with cgutils.for_range_slice(self.builder, start, stop, I64(step)) as (index, _):
            yield index

    def cases(self, selector: Any, cases: Sequence[int]) -> Iterator[int]:
        """Yield each case with the builder inside its branch of a switch."""
        done = self.builder.append_basic_block()
        switch = self.builder.switch(selector, done)
        for case in cases:
            branch = self.builder.append_basic_block()
            switch.add_case(I64(case), branch)
            self.builder.position_at_end(branch)
            yield case
            self.builder.branch(done)
        self.builder.position_at_end(done)


@instruction(types.void, types.int64)
def prefetch(builder: Any, address: Any) -> None:
    _Code(builder).prefetch(address)


def _limb_pairs(height: int, width: int, square: bool) -> list[tuple[int, int]]:
    return [(i, j) for i in range(height) for j in range(i if square else 0, width)]


@instruction(types.void, *[types.int64] * 5)
def peel(builder: Any, source: Any, rows: Any, exponent: Any, count: Any, limbs: Any) -> None:
    """Write floats that are multiples of 2^exponent as `count` limbs."""
    code = _Code(builder)
    for case in code.cases(count, range(1, MOST_LIMBS + 1)):
        with code.loop(I64(0), rows, LANES) as row:
            for limb, part in enumerate(code.split(code.load(source, row), exponent, case)):
                whole = builder.fmul(part, code.power_of_two(builder.neg(exponent), -LIMB_BITS * limb))
                builder.store(whole, code.at(limbs, row, _FLOATS, limb * LIMB_STRIDE), align=8)


@instruction(types.void, *[types.int64] * 8)
def dot_tile(
    builder: Any, left: Any, height: Any, right: Any, width: Any, rows: Any, totals: Any, ahead: Any, pace: Any
) -> None:
    """Set totals[k] to the sum over rows and i + j = k of left[i] · right[j], for up to TILE limbs a side.

    A width of 0 means that right is left; -1, that right is 1. A height of 0 means two nodes of TWIN_LIMBS, whose
    totals follow one another. Meanwhile memory from `ahead` on is fetched at `pace` bytes a row, so that reading
    the next block overlaps the arithmetic on this one.
    """
    code = _Code(builder)
    shapes = {8 * h + w: (h, w) for h in range(1, TILE + 1) for w in range(-1, TILE + 1)}
    shapes[TWIN_LIMBS] = 2 * TWIN_LIMBS, TWIN_LIMBS
    for case in code.cases(builder.add(builder.shl(height, I64(3)), width), list(shapes)):
        tall, wide = shapes[case]
        cells = _limb_pairs(tall, abs(wide) or tall, square=not wide)
        # Enough independent running sums to hide the latency of a multiply-add.
        copies = 1 if len(cells) >= 8 else 2 if len(cells) >= 3 else 4
        sums = {cell: [code.variable(code.spread(F64(0))) for _ in range(copies)] for cell in cells}
        with code.loop(I64(0), rows, LANES * copies) as first:
            for copy in range(copies):
                row = builder.add(first, I64(copy * LANES))
                code.prefetch(builder.add(ahead, builder.mul(row, pace)))
                for i, j in cells:
                    other = code.spread(F64(1)) if wide < 0 else code.load(right, row, j)
                    code.add_product(sums[i, j][copy], code.load(left, row, i), other)
        places = {(i, j): i + j + (wide - 1) * (case == TWIN_LIMBS and i >= wide) for i, j in cells}
        diagonals = dict.fromkeys(places.values(), ir.Constant(_INTEGERS, None))
        for (i, j), (total, *others) in sums.items():
            for other in others:
                code.update(total, builder.fadd, builder.load(other))
            whole = code.integers(builder.load(total))
            for _ in range(2 if not wide and i != j else 1):
                diagonals[places[i, j]] = builder.add(diagonals[places[i, j]], whole)
        for position, lanes in diagonals.items():
            whole = code.call(f"llvm.vector.reduce.add.v{LANES}i64", I64, lanes)
            builder.store(whole, code.at(totals, I64(position), I64))


def _line_cells(column: int) -> Iterator[tuple[int, tuple[int, ...], tuple[int, ...]]]:
    """Yield the index, the columns and a limb of each column, for the sums that a column completes."""
    for index, columns in enumerate(LINE_SUMS):
        if columns == (column,):
            yield from ((index, columns, (limb,)) for limb in range(LINE_LIMBS))
        elif columns[-1] == column:
            pairs = _limb_pairs(LINE_LIMBS, LINE_LIMBS, square=columns[0] == column)
            yield from ((index, columns, pair) for pair in pairs)


@instruction(types.boolean, *[types.int64] * 7)
def line_block(
    builder: Any, x: Any, y: Any, x_exponent: Any, y_exponent: Any, totals: Any, extremes: Any, scratch: Any
) -> Any:
    """Add a block to the five sums of a line, on a guess of each column's unit that is checked along the way.

    Adds to LINE_SLOTS vectors of integers for each of LINE_SUMS, or returns False if the block does not fit
    LINE_LIMBS limbs. `extremes` has a vector of lows and one of highs for each column.
    """
    code, exponents = _Code(builder), (x_exponent, y_exponent)
    misfit = code.variable(ir.Constant(ir.VectorType(ir.IntType(1), LANES), None))
    sums: dict[tuple[int, tuple[int, ...], tuple[int, ...]], Any] = {}
    # A loop for each column, since the running sums of both would not fit the registers.
    for column, (source, exponent) in enumerate(zip((x, y), exponents, strict=True)):
        running = {cell: code.variable(code.spread(F64(0))) for cell in _line_cells(column)}
        stored = [code.at(extremes, I64((2 * column + side) * LANES), _FLOATS) for side in range(2)]
        low, high = (code.variable(builder.load(extreme)) for extreme in stored)
        with code.loop(I64(0), I64(BLOCK), LANES) as row:
            ahead = builder.shl(builder.add(row, I64(BLOCK)), I64(3))
            code.prefetch(builder.add(source, ahead))
            value = code.load(source, row)
            code.update(low, code.lower, value)
            code.update(high, code.higher, value)
            slices = {column: code.split(value, exponent, LINE_LIMBS)}
            # Also true of NaN, which an infinity has become by now.
            finer = builder.fcmp_unordered("!=", code.rounded(slices[column][0], exponent, 0), slices[column][0])
            code.update(misfit, builder.or_, finer)
            if column:
                slices[0] = [code.load(scratch, row, limb) for limb in range(LINE_LIMBS)]
            else:
                for limb, part in enumerate(slices[0]):
                    builder.store(part, code.at(scratch, row, _FLOATS, limb * LIMB_STRIDE))
            for (_, columns, limbs), total in running.items():
                parts = [slices[side][limb] for side, limb in zip(columns, limbs, strict=True)]
                code.add_product(total, *[*parts, code.spread(F64(1))][:2])
        for extreme, variable in zip(stored, (low, high), strict=True):
            builder.store(builder.load(variable), extreme)
        size = code.higher(builder.fneg(builder.load(low)), builder.load(high))
        limit = code.power_of_two(exponent, LIMB_BITS * LINE_LIMBS - 1)
        code.update(misfit, builder.or_, builder.fcmp_ordered(">", size, limit))
        sums |= running

    anywhere = builder.bitcast(builder.load(misfit), ir.IntType(LANES))
    fits = builder.icmp_unsigned("==", anywhere, anywhere.type(0))
    with builder.if_then(fits, likely=True):
        for (index, columns, limbs), total in sums.items():
            value = builder.load(total)
            for side, limb in zip(columns, limbs, strict=True):
                value = builder.fmul(value, code.power_of_two(builder.neg(exponents[side]), -LIMB_BITS * limb))
            slot = code.at(totals, I64((index * LINE_SLOTS + sum(limbs)) * LANES), _INTEGERS)
            for _ in range(2 if len(set(columns)) < len(set(limbs)) else 1):
                code.update(slot, builder.add, code.integers(value))
    return fits
