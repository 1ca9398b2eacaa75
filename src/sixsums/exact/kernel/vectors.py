"""What the innermost loops are written in: LLVM vector code, so that their running sums stay in registers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from .loader import processor
from .machine import F64, I32, I64

LANES = 8 if "+avx512f" in processor()[1] else 4
MOST_RUNNING = 24 if LANES == 8 else 12
"""How many running sums a loop can keep in registers, beside the operands."""

LIMB_BITS = 24
MOST_LIMBS = 8
BLOCK = 512  # At most 2⁷ rows a lane.
STEP = 4 * LANES  # A block is padded with zeros to a multiple of this, so that no loop has a remainder.
# Limbs lie one cache line more than a page apart, so that they do not compete for the same cache sets.
LIMB_STRIDE = BLOCK + 8

FLOATS, INTEGERS = ir.VectorType(F64, LANES), ir.VectorType(I64, LANES)


def every_lane(value: int) -> Any:
    return ir.Constant(INTEGERS, [value] * LANES)


def limb_pairs(height: int, width: int, square: bool) -> list[tuple[int, int]]:
    return [(i, j) for i in range(height) for j in range(i if square else 0, width)]


class Code:
    """Vector operations on an LLVM builder."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, signature, name), arguments)

    def spread(self, value: Any) -> Any:
        first = self.builder.insert_element(ir.Constant(FLOATS, None), value, I32(0))
        return self.builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(I32, LANES), None))

    def power_of_two(self, exponent: Any, offset: int, factor: float = 1.0) -> Any:
        """Return a vector with factor · 2^(exponent + offset) in every lane."""
        bits = self.builder.shl(self.builder.add(exponent, I64(1023 + offset)), I64(52))
        return self.spread(self.builder.fmul(self.builder.bitcast(bits, F64), F64(factor)))

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def update(self, variable: Any, operation: Any, value: Any) -> None:
        self.builder.store(operation(self.builder.load(variable), value), variable)

    def across(self, lanes: Any, operation: Any) -> Any:
        """Return what an operation on two values makes of all the lanes."""
        return reduce(operation, (self.builder.extract_element(lanes, I32(lane)) for lane in range(LANES)))

    def at(self, address: Any, index: Any, kind: Any, offset: int = 0) -> Any:
        """Return a pointer to the 8-byte element index + offset."""
        distance = self.builder.shl(self.builder.add(index, I64(offset)), I64(3))
        return self.builder.inttoptr(self.builder.add(address, distance), kind.as_pointer())

    def load(self, address: Any, row: Any, limb: int = 0) -> Any:
        return self.builder.load(self.at(address, row, FLOATS, limb * LIMB_STRIDE), align=1)

    def prefetch(self, address: Any) -> None:
        line = self.builder.inttoptr(address, cgutils.voidptr_t)
        self.call("llvm.prefetch.p0", ir.VoidType(), line, I32(0), I32(3), I32(1))

    def add_product(self, total: Any, left: Any, right: Any) -> None:
        operands = left, right, self.builder.load(total)
        self.builder.store(self.call(f"llvm.fmuladd.v{LANES}f64", FLOATS, *operands), total)

    def lower(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered("<", a, b), a, b)

    def higher(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", a, b), a, b)

    def flag(self, flags: Any, condition: Any) -> None:
        """Set the lanes of a variable of integers in which a condition holds."""
        self.update(flags, self.builder.or_, self.builder.sext(condition, INTEGERS))

    def none(self, flags: Any) -> Any:
        return self.builder.icmp_unsigned("==", self.across(self.builder.load(flags), self.builder.or_), I64(0))

    def rounded(self, value: Any, exponent: Any, limb: int) -> Any:
        """Return a value rounded to a multiple of a limb's unit: adding 1.5 · 2⁵² units pushes every lower bit out."""
        shifter = self.power_of_two(exponent, LIMB_BITS * limb + 52, 1.5)
        return self.builder.fsub(self.builder.fadd(value, shifter), shifter)

    def integers(self, wholes: Any) -> Any:
        """Return whole floats of at most 2⁵³ in size as integers."""
        if LANES == 8:
            return self.builder.fptosi(wholes, INTEGERS)
        # AVX2 converts one lane at a time. Instead, a shifter leaves each half of a value in the low bits of a float.
        builder, (high, low) = self.builder, (self.spread(F64(1.5 * 2.0**bits)) for bits in (84, 52))
        upper = builder.fadd(wholes, high)
        lower = builder.fadd(builder.fsub(wholes, builder.fsub(upper, high)), low)
        upper, lower, low = (builder.bitcast(value, INTEGERS) for value in (upper, lower, low))
        return builder.add(builder.shl(upper, every_lane(32)), builder.sub(lower, low))

    def total(self, integers: Any) -> Any:
        return self.call(f"llvm.vector.reduce.add.v{LANES}i64", I64, integers)

    def split(self, value: Any, exponent: Any, count: int) -> list[Any]:
        """Return slices that add up to a value, lowest first, where slice k > 0 is a multiple of 2^(exponent + 24k)."""
        slices: list[Any] = []
        # Two roundings at a time, since neither then waits for the other.
        for upper in range(count - 1, 0, -2):
            coarse = self.rounded(value, exponent, upper)
            fine = self.rounded(value, exponent, upper - 1) if upper > 1 else coarse
            slices += [coarse, self.builder.fsub(fine, coarse)][:upper]
            value = self.builder.fsub(value, fine)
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
