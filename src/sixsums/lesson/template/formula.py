"""Formulas, written with Python's own operators. One formula is both shown to the reader and worked out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

from ...caching import cached_property

Operand: TypeAlias = "Formula | Fraction | int"
_IN_FLOATS = ("exp", "log", "t_tail", "t_quantile", "f_tail")


@dataclass(frozen=True, eq=False)
class Formula:
    """An operation on its parts. `values.py` defines the operations; a condition is a formula that is 0 or 1."""

    operation: str
    parts: tuple["Formula", ...] = ()
    name: str = ""
    """The key of an input, or the symbol of a letter or a named quantity."""
    constant: Fraction | None = None
    digits: "Formula | None" = None
    """To how many digits a named quantity is shortened, if not as results usually are."""

    def __add__(self, other: Operand) -> "Formula":
        return call("+", self, other)

    def __radd__(self, other: Operand) -> "Formula":
        return call("+", other, self)

    def __sub__(self, other: Operand) -> "Formula":
        return call("−", self, other)

    def __rsub__(self, other: Operand) -> "Formula":
        return call("−", other, self)

    def __mul__(self, other: Operand) -> "Formula":
        return call("product", self, other)

    def __rmul__(self, other: Operand) -> "Formula":
        return call("product", other, self)

    def times(self, other: Operand) -> "Formula":
        """Return the product, to be written with × even between symbols."""
        return call("×", self, other)

    def __truediv__(self, other: Operand) -> "Formula":
        return call("/", self, other)

    def __rtruediv__(self, other: Operand) -> "Formula":
        return call("/", other, self)

    def __neg__(self) -> "Formula":
        return call("negative", self)

    def __pow__(self, power: int) -> "Formula":
        assert power == 2
        return call("square", self)

    def __abs__(self) -> "Formula":
        return choose(self < 0, -self, self)

    def __lt__(self, other: Operand) -> "Formula":
        return call("<", self, other)

    def __gt__(self, other: Operand) -> "Formula":
        return call("<", other, self)

    def equals(self, other: Operand) -> "Formula":
        return call("=", self, other)

    def __and__(self, other: "Formula") -> "Formula":
        return self if other.constant == 1 else choose(self, other, FALSE)

    def __or__(self, other: "Formula") -> "Formula":
        return self if other.constant == 0 else choose(self, TRUE, other)

    def __invert__(self) -> "Formula":
        return choose(self, FALSE, TRUE)

    def __bool__(self) -> bool:
        raise TypeError("A formula has no value until it is worked out. Branch with `when` or `choose`.")

    @cached_property
    def is_approximate(self) -> bool:
        """Whether it goes through floating point, so that its value is never known to be exact."""
        return self.operation in _IN_FLOATS or any(part.is_approximate for part in self.parts)

    def leaves(self) -> Iterator["Formula"]:
        """Yield the named quantities and the letters that it is written in."""
        if self.operation in ("named", "letter"):
            yield self
        else:
            for part in self.parts:
                yield from part.leaves()

    def replacing(self, others: Mapping["Formula", "Formula"]) -> "Formula":
        """Return it with other formulas in place of some of its leaves."""
        if self.operation in ("named", "letter"):
            return others.get(self, self)
        return replace(self, parts=tuple(part.replacing(others) for part in self.parts))


def lifted(value: Operand) -> Formula:
    return value if isinstance(value, Formula) else Formula("constant", constant=Fraction(value))


FALSE, TRUE = lifted(0), lifted(1)
UNDEFINED = Formula("constant")


def call(operation: str, *parts: Operand) -> Formula:
    return Formula(operation, tuple(map(lifted, parts)))


def given(key: str) -> Formula:
    """Return an input. It is undefined where the data at hand do not supply it."""
    return Formula("input", name=key)


def letter(symbol: str) -> Formula:
    """Return a symbol that has no value, such as an unknown."""
    return Formula("letter", name=symbol)


def named(symbol: str, definition: Operand, digits: "Operand | None" = None) -> Formula:
    """Return a quantity that stands in other formulas as its symbol, or as its number."""
    return Formula("named", (lifted(definition),), symbol, digits=None if digits is None else lifted(digits))


def choose(condition: Formula, then: Operand, otherwise: Operand) -> Formula:
    if condition.constant is not None:
        return lifted(then if condition.constant else otherwise)
    return call("if", condition, then, otherwise)


def every(*conditions: Formula) -> Formula:
    return reduce(Formula.__and__, conditions, TRUE)


def is_defined(formula: Formula) -> Formula:
    return call("is_defined", formula)


def first_defined(formula: Formula, fallback: Operand) -> Formula:
    return choose(is_defined(formula), formula, fallback)


def root(formula: Operand) -> Formula:
    return call("root", formula)


def larger(a: Operand, b: Operand) -> Formula:
    return choose(lifted(a) < b, b, a)


def smaller(a: Operand, b: Operand) -> Formula:
    return choose(lifted(a) < b, a, b)


def magnitude(formula: Formula) -> Formula:
    return call("magnitude", formula)


def nice(value: Formula, step: Formula) -> Formula:
    """Return a value rounded at the decimal place of the first digit of `step`."""
    return call("rounded_at", value, -magnitude(step))
