"""The operations of a tape in 40 digits, for rows whose residuals would be lost in the rounding of float64."""

import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import flint
import numpy as np

from ...exact.algebra.large import precision
from ...exact.sums.plan import Array
from ..expression import Expression, Name
from ..rows import Rows
from .tape import Operations, Tape

_BITS = 140
_ROWS_AT_ONCE = 4096


def _ball(value: Fraction) -> Any:
    return flint.arb(flint.fmpq(value.numerator, value.denominator))


def _balls(values: Array) -> Array:
    return np.fromiter(map(flint.arb, values.tolist()), object, len(values))


def _power(base: Any, exponent: Any) -> Any:
    # A ball about zero has whole powers, but no others.
    return base.mid() ** exponent


_METHODS = ("asinh", "atan", "cos", "exp", "log", "log1p", "sin", "sqrt", "tan", "tanh")
_OF_ONE: dict[str, Any] = {name: getattr(flint.arb, name) for name in _METHODS} | {
    "abs": abs,
    "negative": operator.neg,
    "log10": lambda value: value.log_base(10),
    "log2": lambda value: value.log_base(2),
    "step": lambda value: (value.mid().sgn() + 1) / 2,
}
_OF_TWO: dict[str, Any] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "chain": operator.mul,
    "/": operator.truediv,
}
_OF_TWO |= {"^": _power, "pmax": flint.arb.max, "pmin": flint.arb.min}
_BALLS: Operations = {
    "number": _ball,
    **{name: np.frompyfunc(function, 1, 1) for name, function in _OF_ONE.items()},
    **{name: np.frompyfunc(function, 2, 1) for name, function in _OF_TWO.items()},
}


def _column(rows: Rows, node: Expression) -> Array:
    if not isinstance(node, Name):
        return _balls(rows.evaluate(node))
    arrays, denominator = rows.numbers[node.name].factors
    values = np.prod([_balls(array) for array in arrays], axis=0) / flint.arb(denominator)
    if unit := rows.design.conversions.get(node.name):
        values = values * _ball(unit.scale) + _ball(unit.offset)
    return np.asarray(values)


def run_in_balls(
    tape: Tape, outputs: tuple[int, ...], parameters: Array, inputs: Sequence[Expression], rows: Rows
) -> Array:
    """Return a row for each output, rounded once. It has NaN where an operation met an infinity.

    `parameters` has a row for each parameter, and a column for each of the rows.
    """
    found = np.empty((len(outputs), len(rows)))
    with precision(_BITS):
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part, some = slice(start, start + _ROWS_AT_ONCE), rows.stretch(start, start + _ROWS_AT_ONCE)
            columns = [_column(some, node) for node in inputs]
            values = tape.run(outputs, [_balls(own[part]) for own in parameters], columns, _BALLS)
            for position, balls in enumerate(values):
                middles = np.asarray(balls, object)
                found[position, part] = [
                    0.0 if ball.is_finite() and ball.contains(0) else float(ball) for ball in middles.flat
                ]
    return found
