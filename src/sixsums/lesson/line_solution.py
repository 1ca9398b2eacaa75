"""The second half of the lesson for a line: the normal equations, their solution, and how good it is."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import sympy

from ..report.document import Block, Chain, Equations, Figure, Heading, Table, say
from ..report.numerals import RESULT_DIGITS, cell, decimal, minus, over, product, square, square_root, symbol, total
from ..wording import short_number
from .line_lesson import ZERO, LineAlgebra, S, X, Y
from .quality import LEAST, VARIANCE, error_step, meaning, r_squared_step

MEAN_X, MEAN_Y, SXX, SXY = map(symbol, ("x̄", "ȳ", "S_xx", "S_xy"))


def closing(a: LineAlgebra) -> Iterator[Block]:
    """Yield the steps of the lesson for a line from step 8, the derivatives, to the end."""
    yield from _derivatives(a)
    yield Heading("9. Solve the two equations" if a.sums.has_intercept else "9. Solve the equation")
    values = dict(a.values)
    if a.sums.has_intercept:
        yield from _elimination(a)
    if a.sums.determinant <= 0 or not a.scene.has_slope:
        yield from _no_minimum(a)
    else:
        yield from _solution(a, values)
        yield from _proof(a, values)
        yield from _the_line(a, values)
        if a.sums.yy is not None and not a.sums.impossibility():
            yield from _quality(a, values)
    if a.sums != a.scene.line:
        yield from cost_of_rounding(a)


def _derivatives(a: LineAlgebra) -> Iterator[Block]:
    both = a.sums.has_intercept
    yield Heading("8. Set both partial derivatives to zero" if both else "8. Set the derivative to zero")
    yield say(
        "At the lowest point the loss is level, so its derivative in each unknown is zero. Halving changes nothing "
        "and keeps the numbers small."
    )
    d = "∂" if both else "d"
    yield Equations(
        [
            Chain([product(symbol("½"), over(symbol(f"{d}S"), symbol(d + unknown.name))), a.in_symbols(half), ZERO])
            for unknown, half in zip(a.unknowns, a.half_derivatives, strict=True)
        ]
    )
    yield say("With the sums put in, these are the normal equations:" if both else "With the sums put in:")
    yield Equations([a.linear(half, tag=f"({k})" * both) for k, half in enumerate(a.half_derivatives, 1)])


def _elimination(a: LineAlgebra) -> Iterator[Block]:
    first, second = a.half_derivatives
    yield a.say(
        "Multiply (1) by ${n}$ and (2) by $Σ{w}x$. Then ${b}$ has the same coefficient in both, and subtracting "
        "removes it."
    )
    difference = sympy.expand(a.n * first - a.x * second)
    yield Equations(
        [
            a.linear(first, a.sums.n, f"(1) × {a.n.name}"),
            a.linear(second, a.sums.x, f"(2) × {a.x.name}"),
            a.linear(difference, tag="subtract"),
        ]
    )


def _no_minimum(a: LineAlgebra) -> Iterator[Block]:
    true = a.scene.line
    assert true
    if a.scene.has_slope:
        yield a.say(
            "The coefficient of ${a}$ is positive for the true sums, but rounding has made it zero or negative. The "
            "rounded $S$ has no single lowest point."
        )
    elif true.determinant:
        yield a.say(
            "The coefficient of ${a}$ differs from zero only because the $x$ values differ in their last bits, by "
            "rounding. In truth $x$ is constant, and the slope is undefined."
        )
    elif true.has_intercept:
        yield a.say(
            "This holds for every ${a}$, so there is no single minimum. The coefficient of ${a}$ is ${n}$ times the "
            "sum of squares of $x$ about its mean, and it is zero because every $x$ is the same. All lines through "
            "the mean point have the same $S$, so the slope is undefined."
        )
        yield Equations(
            [a.numerals.worked(mean, over(sum_, a.n), dict(a.values)) for mean, sum_ in ((MEAN_X, a.x), (MEAN_Y, a.y))]
        )
    else:
        yield a.say(
            "Every $x$ is zero, so this holds for every ${a}$. All lines through the origin have the same $S$, and "
            "the slope is undefined."
        )


def _solution(a: LineAlgebra, values: dict[Any, Fraction]) -> Iterator[Block]:
    worked, sums = a.numerals.worked, a.sums
    if not sums.has_intercept:
        yield Equations([worked(a.slope, over(a.xy, a.xx), values, RESULT_DIGITS)])
        return
    values[a.slope] = sums.best[0]
    formula = over(total(product(a.n, a.xy), minus(product(a.x, a.y))), total(product(a.n, a.xx), minus(square(a.x))))
    quotient = over(a.numerals(sums.n * sums.xy - sums.x * sums.y), a.numerals(sums.determinant))
    yield say("Divide:")
    yield Equations(
        [Chain([a.slope, formula, *dict.fromkeys([quotient, *a.numerals.forms(sums.best[0], RESULT_DIGITS)])])]
    )
    yield a.say("Put that into (2), and solve for ${b}$:")
    yield Equations([worked(a.intercept, over(total(a.y, minus(product(a.slope, a.x))), a.n), values, RESULT_DIGITS)])

    yield Heading("The same slope, in the form that homework uses", 3)
    yield a.say(
        "Divide the top and the bottom of the slope by ${n}$. What remains are sums about the means: $S_xx = Σ{w}(x "
        "− x̄)²$ and $S_xy = Σ{w}(x − x̄)(y − ȳ)$."
    )
    yield Equations(
        [
            worked(MEAN_X, over(a.x, a.n), values),
            worked(MEAN_Y, over(a.y, a.n), values),
            worked(SXX, total(a.xx, minus(over(square(a.x), a.n))), values),
            worked(SXY, total(a.xy, minus(over(product(a.x, a.y), a.n))), values),
            worked(a.slope, over(SXY, SXX), values),
            worked(a.intercept, total(MEAN_Y, minus(product(a.slope, MEAN_X))), values),
        ]
    )


def _proof(a: LineAlgebra, values: dict[Any, Fraction]) -> Iterator[Block]:
    yield Heading("Why this is a minimum", 3)
    best_slope = symbol(a.slope.name + "*")
    yield a.say(
        "A level point could also be a peak or a saddle. Call the slope just found ${a}*$, and complete the squares "
        "in $S$:"
    )
    rises = [product(SXX if a.sums.has_intercept else a.xx, square(total(a.slope, minus(best_slope))))]
    if a.sums.has_intercept:
        rises.append(product(a.n, square(total(product(a.slope, MEAN_X), a.intercept, minus(MEAN_Y)))))
    yield Equations([Chain([S, total(LEAST, *rises)])])
    yield a.say(
        "The factors $S_xx$ and ${n}$ are positive, and a square is never negative. Both squares are zero at the "
        "solution and nowhere else, so every other line has a larger $S$."
        if a.sums.has_intercept
        else "The factor $Σ{w}x²$ is positive, and the square is zero only at the solution, so every other slope has "
        "a larger $S$."
    )
    if a.sums.yy is not None:
        explained = [minus(product(a.slope, a.xy)), *[minus(product(a.intercept, a.y))] * a.sums.has_intercept]
        yield say("Where the normal equations hold, the loss of step 3 shortens to:")
        yield Equations([a.numerals.worked(LEAST, total(a.yy, *explained), values, RESULT_DIGITS)])


def _the_line(a: LineAlgebra, values: dict[Any, Fraction]) -> Iterator[Block]:
    yield Heading("10. Draw the line")
    terms = [(values[a.slope], [X]), *[(a.sums.best[1], [])] * a.sums.has_intercept]
    yield Equations([Chain([Y, a.numerals.combination(terms)])])
    if a.sums == a.scene.line:
        yield from meaning(a.scene)
        if a.scene.sample:
            yield Figure("fit", "The least-squares line.")


def _quality(a: LineAlgebra, values: dict[Any, Fraction]) -> Iterator[Block]:
    centred = a.sums.has_intercept
    spread = total(a.yy, minus(over(square(a.y), a.n))) if centred else a.yy
    yield from r_squared_step(11, a.numerals, spread, values, centred)
    yield from error_step(12, a.scene, a.numerals, values, a.sums.observations, len(a.unknowns))
    if VARIANCE not in values:
        return
    denominator = SXX if centred else a.xx
    top = "(x − x̄)" if centred else "x"
    yield a.say(
        f"The slope is a weighted sum of the $y$ values: ${{a}} = Σ{{w}}{top}y / {denominator.name}$. The variances "
        f"of independent errors add, each times its factor squared, and that leaves $s² / {denominator.name}$."
        + " The intercept adds the error of $ȳ$ to that of the slope, carried over the distance $x̄$."
        * centred
    )
    formulas = [over(VARIANCE, denominator)]
    if centred:
        formulas.append(product(VARIANCE, total(over(1, a.n), over(square(MEAN_X), SXX))))
    yield Equations(
        [
            a.numerals.worked(symbol(f"SE({u.name})"), square_root(f), values)
            for u, f in zip(a.unknowns, formulas, strict=True)
        ]
    )


def cost_of_rounding(a: LineAlgebra) -> Iterator[Block]:
    true = a.scene.line
    assert true
    yield Heading("What rounding the sums cost")
    if reason := a.sums.impossibility():
        yield say("No data have the rounded sums: {reason}.", reason=reason)
    if not a.scene.has_slope:
        return
    rows = []
    for unknown, ours, exact in zip(a.unknowns, a.sums.best, true.best, strict=False):
        solved = a.sums.determinant > 0
        error = (
            (f"≈{short_number(100 * abs(ours / exact - 1), 2)}%" if ours != exact else "none")
            if solved and exact
            else ""
        )
        rows.append([unknown.name, cell(decimal(ours, 12)) if solved else "none", cell(decimal(exact, 12)), error])
    yield Table(["unknown", "from rounded sums", "from exact sums", "error"], rows)
    yield say(
        "The solution subtracts large numbers that are nearly equal, so a small change in a sum can become a large "
        "one in the answer. That is why sixsums never rounds them."
    )
