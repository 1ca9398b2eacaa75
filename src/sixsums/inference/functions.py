"""A function of the coefficients that the user typed, with its exact value and gradient."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import permutations, product
from typing import Any

import flint

from ..design.expression import Call, Chain, Expression, Name, Number, Unary, label
from ..design.formula import Category, Term
from ..design.parser import parse
from ..errors import ModelError
from ..estimators.estimate import Estimate
from ..estimators.rowwise.arithmetic import ball
from ..exact.algebra.large import precision
from ..wording import listed, quoted
from .anova import term_names

_BITS = 256
_LARGEST_POWER = 64
# Each function's value and derivative, in balls.
_FUNCTIONS: dict[str, Callable[[Any], tuple[Any, Any]]] = {
    "abs": lambda x: (abs(x), x / abs(x)),
    "asinh": lambda x: (x.asinh(), (1 + x**2).rsqrt()),
    "atan": lambda x: (x.atan(), 1 / (1 + x**2)),
    "cos": lambda x: (x.cos(), -x.sin()),
    "exp": lambda x: (x.exp(), x.exp()),
    "log": lambda x: (x.log(), 1 / x),
    "log10": lambda x: (x.log_base(10), 1 / (x * flint.arb(10).log())),
    "log1p": lambda x: (x.log1p(), 1 / (1 + x)),
    "log2": lambda x: (x.log_base(2), 1 / (x * flint.arb(2).log())),
    "sin": lambda x: (x.sin(), x.cos()),
    "sqrt": lambda x: (x.sqrt(), 1 / (2 * x.sqrt())),
    "tan": lambda x: (x.tan(), 1 + x.tan() ** 2),
    "tanh": lambda x: (x.tanh(), x.sech() ** 2),
}


@dataclass(frozen=True)
class Linearised:
    """A function near the estimate: its value, and its derivative by each column's coefficient."""

    value: Fraction
    gradient: dict[int, Fraction]
    is_linear: bool = True

    def scaled(self, value: Fraction, slope: Fraction, is_linear: bool = True) -> "Linearised":
        """Return a function of this one that has that value and slope: the chain rule."""
        gradient = {column: slope * part for column, part in self.gradient.items()}
        return Linearised(value, gradient, self.is_linear and (is_linear or not gradient))

    def __add__(self, other: "Linearised") -> "Linearised":
        gradient = {
            k: self.gradient.get(k, Fraction(0)) + other.gradient.get(k, 0) for k in self.gradient | other.gradient
        }
        return Linearised(self.value + other.value, gradient, self.is_linear and other.is_linear)

    def __neg__(self) -> "Linearised":
        return self.scaled(-self.value, Fraction(-1))

    def __mul__(self, other: "Linearised") -> "Linearised":
        is_linear = not (self.gradient and other.gradient)
        return self.scaled(self.value * other.value, other.value, is_linear) + other.scaled(Fraction(0), self.value)

    def to_the(self, power: int) -> "Linearised":
        slope = power * self.value ** (power - 1) if power else Fraction(0)
        return self.scaled(self.value**power, slope, is_linear=power == 1)

    def through(self, function: str) -> "Linearised":
        """Return a named function of this one. Raises ArithmeticError where that or its slope is undefined."""
        with precision(_BITS):
            value, slope = _FUNCTIONS[function](ball(self.value))
            return self.scaled(_middle(value), _middle(slope) if self.gradient else Fraction(0), is_linear=False)


def _middle(value: Any) -> Fraction:
    mantissa, exponent = map(int, value.mid().man_exp()) if value.is_finite() else (0, 1 << 20)
    if abs(exponent) > 1 << 14:
        raise ArithmeticError
    return Fraction(mantissa) * Fraction(2) ** exponent


class Coefficients:
    """The names by which a fit's coefficients can be called."""

    def __init__(self, e: Estimate) -> None:
        self._estimate, self._columns = e, {name: column for column, name in enumerate(e.names)}
        self._spellings = {_squeezed(text): name for text, name in e.columns.spellings().items()}
        if e.centred:
            self._spellings |= {"intercept": e.names[0], "(Intercept)": e.names[0]}
        if e.design.line:
            self._spellings.setdefault("slope", e.names[-1])

    def name_of(self, text: str) -> str | None:
        """Return the printed name of the coefficient that some text spells, if it spells one."""
        if text in self._columns:
            return text
        return self._spellings.get(_squeezed(text)) or self._spellings.get(_standard(text))

    def names_of(self, text: str) -> list[str]:
        """Return the coefficient that some text spells, or all those of a term such as a category or a spline."""
        if name := self.name_of(text):
            return [name]
        e, wanted = self._estimate, _standard(text)
        formula = e.design.formula
        for term, own, blocks in zip(formula.whole_terms, term_names(e.design), formula.blocks, strict=True):
            if text == own or wanted in _term_spellings(term):
                return [name for name, item in zip(e.names, e.columns.items, strict=False) if item.block in blocks]
        return []

    def protected(self, text: str) -> str:
        """Put backticks around the names of levels, such as site[b], which would not parse without them."""
        names = [
            name for name in (*self._columns, *self._spellings) if "[" in name and "`" not in name and name in text
        ]
        if names:
            pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
            text = re.sub(rf"(`[^`]*`)|(?<![\w.])({pattern})(?![\w.])", lambda m: m[1] or f"`{m[2]}`", text)
        if unknown := re.search(r"[\w.:]+\[[^\]]*\]", re.sub("`[^`]*`", " ", text)):
            raise ModelError(self._no_such(unknown[0]))
        return text

    def _no_such(self, name: str) -> str:
        return f"There is no coefficient {quoted(name)}. There are {listed([*map(quoted, self._columns)], 20)}."

    def linearised(self, node: Expression) -> Linearised:
        """Evaluate an expression in the coefficients, with 0 for a dropped one. Raises ArithmeticError if undefined."""
        if node.names() and (name := self.name_of(label(node))):
            column = self._columns[name]
            return Linearised(self._estimate.exact[column] or Fraction(0), {column: Fraction(1)})
        match node:
            case Number(value):
                return Linearised(value, {})
            case Name("pi"):
                return Linearised(Fraction(math.pi), {})
            case Name(name):
                raise node.error(self._no_such(name))
            case Unary("+", operand) | Call("I", (operand,), ()):
                return self.linearised(operand)
            case Unary("-", operand):
                return -self.linearised(operand)
            case Call(function, (argument,), ()) if function in _FUNCTIONS:
                return self.linearised(argument).through(function)
            case Chain(operands, operators) if operators[0] in "+-*/^":
                result = self.linearised(operands[0])
                for sign, operand in zip(operators, operands[1:], strict=True):
                    result = _combined(result, sign, self.linearised(operand))
                return result
        raise node.error(f"Expected a coefficient, a number, arithmetic, or one of {listed(list(_FUNCTIONS), 20)}.")


def _squeezed(text: str) -> str:
    return re.sub(r"\s+(?![^\[]*\])", "", text).replace("**", "^").replace("'", '"')


def _standard(text: str) -> str:
    try:
        return _squeezed(str(parse(text)))
    except ModelError:
        return _squeezed(text)


def _term_spellings(term: Term) -> set[str]:
    """Return the ways to write a term: with or without C(), and for up to three variables in any order."""
    if len(term) > 3:
        return {_squeezed(":".join(map(str, term)))}
    ways = [
        {str(v), str(Name(v.column)), str(Category(v.column))} if isinstance(v, Category) else {str(v)} for v in term
    ]
    return {_squeezed(":".join(order)) for spelling in product(*ways) for order in permutations(spelling)}


def _combined(left: Linearised, sign: str, right: Linearised) -> Linearised:
    if sign in "+-":
        return left + (right if sign == "+" else -right)
    if sign in "*/":
        return left * (right if sign == "*" else right.to_the(-1))
    is_short = max(left.value.numerator.bit_length(), left.value.denominator.bit_length()) < 1 << 16
    if not right.gradient and right.value.denominator == 1 and abs(right.value) <= _LARGEST_POWER and is_short:
        return left.to_the(int(right.value))
    return (right * left.through("log")).through("exp")
