"""poly(x, 3, raw=TRUE): the plain powers of a column."""

from ..expression import Call, Expression, power
from ..limits import HIGHEST_DEGREE
from .arguments import Arguments


def degree_of(call: Call) -> int:
    return Arguments(call, ("degree", "raw")).whole("degree", 1, 1, HIGHEST_DEGREE)


def is_raw(call: Call) -> bool:
    return call.function == "poly" and Arguments(call, ("degree", "raw")).flag("raw", False)


def powers(call: Call) -> list[Expression]:
    return [power(call.arguments[0], exponent) for exponent in range(1, degree_of(call) + 1)]
