"""The values of formulas, in exact fractions. The page's values.js has the same operations."""

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from ...exact.algebra.rounding import nearest
from ...inference.distributions import f_tail, t_quantile, two_sided_p
from ...report.numerals import magnitude, rounded_at, significant
from .formula import Formula

_ROOT_DIGITS = 60
_LARGEST_EXPONENT = 10_000


def _root(value: Fraction) -> Fraction | None:
    """Return a square root: exactly if it is a fraction, and otherwise to many digits."""
    if value < 0:
        return None
    exact = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
    if exact * exact == value:
        return exact
    scale = Fraction(10) ** (_ROOT_DIGITS - magnitude(value) // 2)
    return (math.isqrt(int(value * scale * scale)) + Fraction(1, 2)) / scale


def _exp(value: Fraction) -> Fraction | None:
    if abs(value) > _LARGEST_EXPONENT:
        return None
    decades = round(nearest(value) / math.log(10))
    return Fraction(math.exp(nearest(value) - decades * math.log(10))) * Fraction(10) ** decades


def _log(value: Fraction) -> float | None:
    if value <= 0:
        return None
    decades = magnitude(value)
    return math.log(value / Fraction(10) ** decades) + decades * math.log(10)


def _degrees(df: Fraction) -> float:
    return math.inf if df < 0 else nearest(df)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "named": lambda value: value,
    "+": operator.add,
    "−": operator.sub,
    "product": operator.mul,
    "×": operator.mul,
    "/": lambda top, bottom: top / bottom if bottom else None,
    "negative": operator.neg,
    "square": lambda value: value * value,
    "root": _root,
    "<": operator.lt,
    "=": operator.eq,
    "numerator": lambda value: value.numerator,
    "denominator": lambda value: value.denominator,
    "magnitude": magnitude,
    "rounded_at": lambda value, places: rounded_at(value, int(places)),
    "significant": lambda value, digits: significant(value, int(digits)),
    "exp": _exp,
    "log": _log,
    # Negative degrees of freedom stand for infinitely many.
    "t_tail": lambda t, df: float(two_sided_p(nearest(t), _degrees(df))) if df else None,
    "t_quantile": lambda level, df: t_quantile(nearest(level), _degrees(df)) if df else None,
    "f_tail": lambda f, top, df: float(f_tail(nearest(f), nearest(top), _degrees(df))) if df else None,
}


class Values:
    """Works out formulas for some inputs. A formula with an undefined part is undefined, which is None."""

    def __init__(self, inputs: Mapping[str, Fraction | int | None]) -> None:
        self.inputs = inputs
        self._known: dict[Formula, Fraction | None] = {}

    def __call__(self, formula: Formula) -> Fraction | None:
        if formula not in self._known:
            value = self._worked_out(formula)
            self._known[formula] = None if value is None else Fraction(value)
        return self._known[formula]

    def of(self, formula: Formula) -> Fraction:
        """Return the value of a formula that is known to have one."""
        value = self(formula)
        assert value is not None
        return value

    def _worked_out(self, formula: Formula) -> Any:
        match formula.operation, formula.parts:
            case "constant", _:
                return formula.constant
            case "input", _:
                return self.inputs.get(formula.name)
            case "if", (condition, then, otherwise):
                return self(then if self(condition) else otherwise)
            case "is_defined", (part,):
                return self(part) is not None
        parts = [self(part) for part in formula.parts]
        return None if None in parts else _OPERATIONS[formula.operation](*parts)
