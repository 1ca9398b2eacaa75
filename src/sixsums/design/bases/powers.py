"""poly(x, 3, raw=TRUE): the plain powers of a column."""

from fractions import Fraction

from ..expression import Call, Expression, Number, power
from ..limits import HIGHEST_DEGREE


def powers(call: Call) -> list[Expression]:
    keywords = dict(call.keywords)
    raw = keywords.pop("raw", None)
    match [*call.arguments, *keywords.values()]:
        case [base, Number(degree)] if degree in range(1, HIGHEST_DEGREE + 1) and raw == Number(Fraction(1), ""):
            return [power(base, exponent) for exponent in range(1, int(degree) + 1)]
    raise call.error(
        f"Write poly(x, 3, raw=TRUE), or use --degree, up to {HIGHEST_DEGREE}. "
        "Plain powers lose no digits here, so there are no orthogonal ones."
    )
