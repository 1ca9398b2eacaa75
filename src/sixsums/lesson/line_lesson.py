"""The lesson for a line: from a guess, by way of six sums and two equations, to the best line."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import sympy

from ..report.document import Block, Chain, Equations, Figure, Heading, Math, Paragraph, Table, say
from ..report.numerals import Numeral, Numerals, cell, decimal, evaluated, minus, over, product, square, symbol, total
from ..wording import counted
from .scene import Scene
from .six_sums import SixSums

X, Y, S = map(symbol, "xyS")
ZERO = Numeral("0")


class LineAlgebra:
    """The symbols of a lesson, the loss as SymPy expands it, and the numbers to put in."""

    def __init__(self, scene: Scene, sums: SixSums) -> None:
        self.scene, self.sums = scene, sums
        self.slope, self.intercept = map(symbol, scene.symbols)
        self.unknowns = (self.slope, self.intercept)[: 1 + sums.has_intercept]
        self.w = "w" * scene.is_weighted
        self.n = symbol("Σw" if self.w else "n")
        self.x, self.y, self.xx, self.xy, self.yy = (
            symbol(f"Σ{self.w}{name}") for name in ("x", "y", "x²", "xy", "y²")
        )
        summed = {(0, 0): self.n, (1, 0): self.x, (0, 1): self.y, (2, 0): self.xx, (1, 1): self.xy, (0, 2): self.yy}
        given = zip(summed.values(), (sums.n, sums.x, sums.y, sums.xx, sums.xy, sums.yy), strict=True)
        self.values: dict[Any, Fraction] = {name: value for name, value in given if value is not None}

        self.error = total(Y, minus(product(self.slope, X)), *map(minus, self.unknowns[1:]))
        self.expanded_square = sympy.expand(self.error.doit() ** 2)
        # Summing over the rows turns each product of x and y into one of the sums.
        products = sympy.Poly(self.expanded_square, X, Y).terms()
        self.loss = sympy.Add(*(factor * summed[powers] for powers, factor in products))
        self.used = [name for name in summed.values() if self.loss.has(name)]
        self.half_derivatives = [sympy.expand(sympy.diff(self.loss, unknown) / 2) for unknown in self.unknowns]

        pairs = [(sums.n * sums.xx, sums.determinant)] * sums.has_intercept
        if sums.yy and sums.determinant > 0:
            pairs.append((sums.yy, sums.loss(*sums.best)))
        self.numerals = Numerals.for_differences(pairs)
        self.names = {"a": scene.symbols[0], "b": scene.symbols[1], "w": self.w, "n": self.n.name}

    def terms(self, expression: Any) -> list[tuple[Any, list[Any]]]:
        """Return each coefficient of a polynomial in the unknowns with its factors, squares first."""
        found = sympy.Poly(expression, *self.unknowns).terms()
        found.sort(key=lambda term: (-sum(term[0]), -max(term[0]), -term[0][0]))
        return [(factor, [u**k for u, k in zip(self.unknowns, powers, strict=True) if k]) for powers, factor in found]

    def in_symbols(self, expression: Any) -> Any:
        shown = []
        for factor, unknowns in self.terms(expression):
            number, rest = factor.as_coeff_mul()
            data_last = [*unknowns, *rest] if factor.has(X, Y) else [*rest, *unknowns]
            term = product(*[abs(number)] * (abs(number) != 1), *data_last)
            shown.append(minus(term) if number < 0 else term)
        return total(*shown)

    def in_numbers(self, expression: Any, values: dict[Any, Fraction] | None = None) -> Any:
        """Return an expression with the sums put in, and any of the unknowns that have values."""
        held = {name: sympy.Rational(value.numerator, value.denominator) for name, value in (values or {}).items()}
        known, unknown = sympy.expand(expression.xreplace(held)), []
        if self.yy not in self.values and known.has(self.yy):
            known, unknown = known - self.yy, [self.yy]
        shown = self.numerals.combination(
            (evaluated(factor, self.values), unknowns) for factor, unknowns in self.terms(known)
        )
        return total(shown, *unknown)

    def linear(self, expression: Any, times: Fraction = Fraction(1), tag: str = "") -> Chain:
        """Return the equation times · expression = 0 in numbers, with the constant on the right."""
        constant = expression.xreplace(dict.fromkeys(self.unknowns, sympy.S.Zero))
        left = [
            (evaluated(factor, self.values) * times, unknowns) for factor, unknowns in self.terms(expression - constant)
        ]
        return Chain([self.numerals.combination(left), self.numerals(-evaluated(constant, self.values) * times)], tag)

    def say(self, template: str, **texts: str) -> Paragraph:
        return say(template, **self.names, **texts)


def opening(algebra: LineAlgebra) -> Iterator[Block]:
    """Yield steps 1 to 7 of the lesson for a line, from the guess to the surface of the loss."""
    for step in (_guess, _loss, _expansion, _sums, _substitution, _slices, _surface):
        yield from step(algebra)


def _guess(a: LineAlgebra) -> Iterator[Block]:
    scene, true = a.scene, a.scene.line
    assert true
    yield Heading("1. Guess a line")
    form = "$y = {a}x + {b}$" if true.has_intercept else "$y = {a}x$ through the origin"
    named = "" if scene.name("x") + scene.name("y") == "xy" else ", where $x$ is {x} and $y$ is {y}"
    yield a.say(
        f"We look for the line {form} that best fits {{count}}{named}. Start with a guess by eye. Each point misses "
        "the line by a vertical error, and a good line makes these errors small.",
        count=counted(true.observations, "point"),
        x=scene.name("x"),
        y=scene.name("y"),
    )
    if scene.x_is_date:
        yield say(
            "Dates are counted from 1970-01-01, in {unit}.", unit="days" if scene.days_per_x == 1 else "the unit given"
        )
    yield Equations(
        [Chain([unknown, *a.numerals.forms(value)]) for unknown, value in zip(a.unknowns, scene.guess, strict=False)]
    )
    if scene.sample:
        yield Figure("guess", "The points, the guessed line and its errors.")


def _loss(a: LineAlgebra) -> Iterator[Block]:
    yield Heading("2. Define the loss")
    weighted = " Each square counts as much as its row's weight $w$." * bool(a.w)
    yield a.say(
        f"Square each error, so that those above and below cannot cancel, and add them up.{weighted} The best line "
        "has the least $S$."
    )
    arguments = ", ".join(unknown.name for unknown in a.unknowns)
    yield Equations(
        [Chain([symbol(f"S({arguments})"), product(symbol("Σ"), *[symbol("w")] * bool(a.w), square(a.error))])]
    )


def _expansion(a: LineAlgebra) -> Iterator[Block]:
    count = "six" if a.sums.has_intercept else "three"
    yield Heading(f"3. Expand it: only {count} sums remain")
    yield say("Multiply out one square:")
    yield Equations([Chain([square(a.error), a.in_symbols(a.expanded_square)])])
    yield a.say(
        "Now add over the rows. The unknowns are the same in every row, so they move outside the sums, and the data "
        f"enter only through {count} numbers."
    )
    yield Equations([Chain([S, a.in_symbols(a.loss)])])


def _sums(a: LineAlgebra) -> Iterator[Block]:
    scene, true = a.scene, a.scene.line
    assert true
    yield Heading("4. Compute the sums")
    if scene.sample:
        yield say("Work out the products for each row, and add up each column.")
        yield _hand_table(a, true)
    else:
        yield say("The sums are all that is needed of the data.")
    exact = LineAlgebra(scene, true).values if a.sums != true else a.values
    chains = []
    for name in (name for name in a.used if name in exact):
        rounded = [] if exact[name] == a.values[name] else [a.numerals.marked(a.values[name])]
        chains.append(Chain([name, *a.numerals.forms(exact[name], a.numerals.digits), *rounded]))
    yield Equations(chains)
    if a.sums != true:
        yield say("From here on, the symbols stand for the rounded sums. The last step shows what that costs.")
    if true.yy is None:
        yield a.say("$Σy²$ is not given. It only lifts $S$ as a whole, so the best line does not depend on it.")
    if scene.sample and scene.sample.looks_typed:
        yield say(
            "These floats were read as binary numbers, in which 0.1 is not quite a tenth, and that is why the sums "
            'do not end. All of them look like short decimals: to read them so, pass floats="decimal" '
            "(--floats decimal)."
        )


def _hand_table(a: LineAlgebra, sums: SixSums) -> Table:
    sample, w = a.scene.points(), a.w
    names = ["w", "x", "y", "wx", "wy", "wx²", "wxy", "wy²"] if w else ["x", "y", "x²", "xy", "y²"]
    rows: list[list[str]] = []

    def shown(values: list[Fraction | None]) -> list[str]:
        return [
            "" if value is None else cell(decimal(value, 7, exact_digits=max(13, a.numerals.digits + 4)))
            for value in values
        ]

    for position, (number, weight, x, y) in enumerate(sample.hand_rows):
        if position and number > sample.hand_rows[position - 1].number + 1:
            rows.append(["⋮"] * (len(names) + 1))
        products: list[Fraction | None] = [weight * value for value in (x, y, x * x, x * y, y * y)]
        rows.append([f"{number:,}", *shown([weight, x, y, *products] if w else products)])
    totals = [sums.x, sums.y, sums.xx, sums.xy, sums.yy]
    rows.append(["sum", *shown([sums.n, None, None, *totals] if w else totals)])
    return Table(["row", *map(Math, names)], rows, has_total=True)


def _substitution(a: LineAlgebra) -> Iterator[Block]:
    yield Heading("5. Substitute")
    yield say("With the sums put in, $S$ can be found for any line without looking at the points again.")
    yield Equations([Chain([S, a.in_numbers(a.loss)])])
    yield say("For the guess:")
    guessed = dict(zip(a.unknowns, a.scene.guess, strict=False))
    result = [a.in_numbers(a.loss, guessed)] if a.sums.yy is None else a.numerals.forms(a.sums.loss(*a.scene.guess), 12)
    yield Equations([Chain([S, a.numerals.put_in(a.in_numbers(a.loss), guessed), *result])])


def _slices(a: LineAlgebra) -> Iterator[Block]:
    guessed = dict(zip(a.unknowns, a.scene.guess, strict=False))
    yield Heading("6. Hold one parameter fixed" if a.sums.has_intercept else "6. The loss is a parabola")
    yield say("In any one unknown $t$, $S$ is a parabola $pt² + qt + r$, which is lowest at $t = −q/2p$.")
    for unknown in a.unknowns:
        held = {other: value for other, value in guessed.items() if other != unknown}
        for other in held:
            yield say("With ${other}$ held at its guess:", other=other.name)
        known = {**a.values, **held}
        p, q = (evaluated(sympy.expand(a.loss).coeff(unknown, power), known) for power in (2, 1))
        chains = [Chain([symbol(f"S({unknown.name})"), a.in_numbers(a.loss, held)])]
        if p > 0:
            vertex = over(a.numerals(-q), product(Numeral("2"), a.numerals(p)))
            chains.append(Chain([unknown, vertex, *a.numerals.forms(-q / (2 * p))], "lowest"))
        yield Equations(chains)
        if p <= 0:
            yield say("Here $p$ is zero, so there is no lowest point.")
    if a.scene.has_slope:
        yield Figure("slices", "The loss along each unknown, with its lowest point marked.")
    if a.sums.has_intercept and a.scene.guess == a.sums.best:
        yield say("The guess is lowest in both directions at once, and that is just what marks the best line.")
    elif a.sums.has_intercept:
        yield a.say(
            "Each result is best only for the value at which the other unknown was held. The best line must be "
            "lowest in ${a}$ and in ${b}$ at once."
        )


def _surface(a: LineAlgebra) -> Iterator[Block]:
    yield Heading("7. See the whole loss")
    if not a.sums.has_intercept:
        yield a.say("With one unknown, the parabola is the whole loss, and the best ${a}$ lies where it is level.")
    elif a.scene.has_bowl:
        yield a.say(
            "Over the plane of ${a}$ and ${b}$, $S$ is a bowl. Its contours are ellipses with one centre, the "
            "bottom, where the surface is level in every direction."
        )
        yield Figure("surface", "The loss surface and its contours, with the minimum and the guess.")
    else:
        yield a.say(
            "Over the plane of ${a}$ and ${b}$, $S$ is usually a bowl. Here it is a trough with a level floor, and "
            "step 9 shows why."
        )
