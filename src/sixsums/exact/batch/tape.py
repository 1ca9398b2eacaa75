"""Arithmetic recorded as steps, and those steps given registers."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..kernel import tape_fields as t
from ..sums.plan import Array

Operand: TypeAlias = "Symbol | int"
_CONSTANT = -1
_SOURCES = (t.LOAD, t.COUNT)
_KEEP_THEIR_REGISTER = (_CONSTANT, t.ORIGIN, t.ACCUMULATE)


class Symbol:
    """A value that differs from fit to fit. Arithmetic on it adds steps to its tape."""

    __slots__ = ("step", "tape")
    __array_ufunc__ = None

    def __init__(self, tape: "Tape", step: int) -> None:
        self.tape, self.step = tape, step

    def __add__(self, other: Operand) -> "Symbol":
        return self if other == 0 else self.tape.commuting(t.ADD, self, other)

    def __mul__(self, other: Operand) -> Operand:
        return 0 if other == 0 else self if other == 1 else self.tape.commuting(t.MULTIPLY, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Operand) -> "Symbol":
        return self if other == 0 else self.tape.apply(t.SUBTRACT, self, other)

    def __rsub__(self, other: int) -> "Symbol":
        return self.tape.apply(t.SUBTRACT, other, self)

    def __neg__(self) -> "Symbol":
        return 0 - self

    def __pow__(self, power: int) -> Operand:
        return 1 if not power else self * self ** (power - 1)

    def __floordiv__(self, other: Operand) -> "Symbol":
        """Divide, where it is known that nothing remains."""
        return self if other == 1 else self.tape.apply(t.DIVIDE, self, other)

    def __rfloordiv__(self, other: int) -> Operand:
        return other and self.tape.apply(t.DIVIDE, other, self)

    def __bool__(self) -> bool:
        raise TypeError("A symbol has no truth value, since it differs from fit to fit.")


class Program(NamedTuple):
    steps: Array
    summing_count: int
    register_count: int
    constants: dict[int, int]
    """The value of each register that never changes."""


class Tape:
    """The steps recorded so far. The same step is never recorded twice."""

    def __init__(self, in_balls: bool) -> None:
        self.in_balls = in_balls
        self.steps: list[tuple[int, int, int]] = []
        self._known: dict[tuple[int, int, int], Symbol] = {}
        self._results: dict[int, list[tuple[int, int, int, int]]] = {}

    def _recorded(self, step: tuple[int, int, int]) -> Symbol:
        if (symbol := self._known.get(step)) is None:
            symbol = self._known[step] = Symbol(self, len(self.steps))
            self.steps.append(step)
        return symbol

    def symbol(self, value: Operand) -> Symbol:
        return value if isinstance(value, Symbol) else self._recorded((_CONSTANT, int(value), 0))

    def load(self, source: int, is_leaving: bool = False) -> Symbol:
        return self._recorded((t.LOAD, source, is_leaving))

    def count(self) -> Symbol:
        return self._recorded((t.COUNT, 0, 0))

    def apply(self, operation: int, left: Operand, right: "Operand | None" = None) -> Symbol:
        return self._recorded((operation, self.symbol(left).step, self.symbol(left if right is None else right).step))

    def commuting(self, operation: int, left: Symbol, right: Operand) -> Symbol:
        a, b = left.step, self.symbol(right).step
        return self._recorded((operation, a, b) if a < b else (operation, b, a))

    def emit(self, operation: int, target: int, left: Operand, right: "Operand | None" = None) -> None:
        """Add a result, which is taken as soon as its operands are known."""
        a, b = self.symbol(left).step, self.symbol(left if right is None else right).step
        self._results.setdefault(max(a, b), []).append((operation, target, a, b))

    def _operands(self, step: int) -> Iterable[int]:
        operation, left, right = self.steps[step]
        return () if operation in (_CONSTANT, *_SOURCES) else {left, right}

    def _last_uses(self) -> dict[int, int]:
        """Return the steps that some result needs, each with the last step that uses it."""
        last: dict[int, int] = {}
        for step in reversed(range(len(self.steps))):
            for _, _, left, right in self._results.get(step, ()):
                last.setdefault(left, step)
                last.setdefault(right, step)
            for operand in self._operands(step) if step in last else ():
                last.setdefault(operand, step)
        return last

    def program(self) -> Program:
        """Return the needed steps in as few registers as will do, so that they stay in the cache."""
        last, register, free = self._last_uses(), dict[int, int](), list[int]()
        steps: list[tuple[int, int, int, int]] = []
        constants, count, summing_count = {}, t.SPARE_REGISTERS, 0
        for step in sorted(last):
            operation, left, right = self.steps[step]
            if operation in _KEEP_THEIR_REGISTER or not free:
                register[step], count = count, count + 1
            else:
                register[step] = free.pop()
            if operation == _CONSTANT:
                constants[register[step]] = left
            else:
                sides = (left, right) if operation in _SOURCES else (register[left], register[right])
                steps.append((operation, register[step], *sides))
                summing_count = len(steps) if operation == t.ACCUMULATE else summing_count
            used = {step, *self._operands(step)}
            for kind, target, left, right in self._results.get(step, ()):
                steps.append((kind, target, register[left], register[right]))
                used |= {left, right}
            free += [register[k] for k in used if last[k] == step and self.steps[k][0] not in _KEEP_THEIR_REGISTER]
        return Program(np.array(steps, np.int64), summing_count, count, constants)

    def longest(self, input_words: int) -> int:
        """Return about how many 64-bit words the longest whole number has, if each input has so many."""
        words: list[float] = []
        for operation, left, right in self.steps:
            if operation in (_CONSTANT, t.LOAD):
                words.append(input_words if operation == t.LOAD else left.bit_length() / 64)
            elif operation in (t.MULTIPLY, t.DIVIDE):
                words.append(words[left] + (words[right] if operation == t.MULTIPLY else -words[right]))
            else:
                words.append(max(words[left], words[right]))
        return int(max(words)) + 1
