"""The lesson for several terms: XᵀX b = Xᵀy."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from ..estimators.estimate import Estimate
from ..report.document import (
    Block,
    Chain,
    Equations,
    Figure,
    Heading,
    LinearSystem,
    Math,
    Paragraph,
    Table,
    Verbatim,
    say,
)
from ..report.numerals import (
    RESULT_DIGITS,
    SUBSCRIPTS,
    Numeral,
    Numerals,
    cell,
    decimal,
    is_shortened,
    minus,
    over,
    product,
    square,
    square_root,
    symbol,
    total,
)
from ..wording import counted, printable
from .equation import equation
from .quality import LEAST, VARIANCE, error_step, r_squared_step
from .scene import Scene

Item = TypeVar("Item")

_WIDEST_MATRIX = 4
_MOST_ELIMINATED = 4
_MOST_LISTED = 12


def _abridged(items: Sequence[Item], most: int) -> list[Item | None]:
    """Return at most `most` items, with one None in place of those left out."""
    return list(items) if len(items) <= most else [*items[: most - 2], None, items[-1]]


class _Lesson:
    def __init__(self, scene: Scene, e: Estimate) -> None:
        self.scene, self.e, self.kept = scene, e, e.kept
        self.numerals = Numerals()
        self.indices = [str(k + (not e.centred)).translate(SUBSCRIPTS) for k in range(e.rank)]
        self.unknowns = [symbol(f"b{index}") for index in self.indices]
        self.w = "w" * scene.is_weighted
        self.gram, self.cross, self.yy = (symbol(f"{a}ᵀ{self.w.upper()}{b}") for a, b in ("XX", "Xy", "yy"))
        self.listed = _abridged(range(e.rank), _MOST_LISTED)

    def name(self, k: int) -> str:
        return printable(self.e.names[self.kept[k]])

    def table(self, header: Sequence[str | Math], row: Any, text_columns: int) -> Table:
        return Table(header, [["⋮"] * len(header) if k is None else row(k) for k in self.listed], text_columns)

    def model(self) -> Iterator[Block]:
        e = self.e
        yield Heading("1. Write the model as columns")
        yield say(
            "The response $y$ is {y}, in {rows}. Each term is a column of the matrix $X$ and has one unknown. A "
            "category has a column of 0s and 1s for each level, and the intercept a column of 1s. The fitted values "
            "are $Xb$.",
            y=self.scene.name("y"),
            rows=counted(e.n, "row"),
        )
        yield self.table(["unknown", "term"], lambda k: [self.unknowns[k].name, self.name(k)], 2)

    def loss(self) -> Iterator[Block]:
        columns = [[] if self.e.centred and not k else [symbol(f"x{index}")] for k, index in enumerate(self.indices)]
        terms = [
            symbol("⋯") if k is None else product(self.unknowns[k], *columns[k])
            for k in _abridged(range(self.e.rank), 5)
        ]
        b, transposed = symbol("b"), symbol("bᵀ")
        yield Heading("2. Define the loss and expand it")
        yield say(
            "As for a line, add up the squared errors"
            + ", each times its weight $w$" * bool(self.w)
            + ". Multiplied out, they need only sums of products of two columns."
        )
        summed = product(symbol("Σ"), *[symbol("w")] * bool(self.w), square(total(symbol("y"), *map(minus, terms))))
        expanded = total(product(transposed, self.gram, b), minus(product(2, transposed, self.cross)), self.yy)
        yield Equations([Chain([symbol("S(b)"), summed, expanded])])
        if self.scene.has_bowl:
            first, second = self.scene.coefficient_names()
            yield Figure(
                "surface", f"The loss over the coefficients of {first} and {second}, with the rest at their best."
            )
        yield Heading("3. Set every partial derivative to zero")
        yield say("At the lowest point the loss is level in every unknown, which gives one equation for each.")
        yield Equations(
            [
                Chain(
                    [
                        product(symbol("½"), over(symbol("∂S"), symbol("∂b"))),
                        total(product(self.gram, b), minus(self.cross)),
                        Numeral("0"),
                    ]
                )
            ]
        )

    def system(self) -> Iterator[Block]:
        product, shown = self.e.moments.product, _abridged(range(self.e.rank), _WIDEST_MATRIX)
        yield Heading("4. Put in the sums")
        yield say(
            "Each entry of ${gram}$ is the sum of the products of two columns, and each of ${cross}$ that of a "
            "column and $y$. These are the normal equations:",
            gram=self.gram.name,
            cross=self.cross.name,
        )

        def entry(i: int | None, column: int | None) -> Any:
            if i is None or column is None:
                return symbol("⋯" if i is not None else "⋮" if column is not None else "⋱")
            return decimal(product(self.kept[i], column), 6, exact_digits=10)

        right = [entry(i, -1) for i in shown]
        matrix = [[entry(i, None if j is None else self.kept[j]) for j in shown] for i in shown]
        yield LinearSystem(
            matrix,
            [symbol("⋮") if k is None else self.unknowns[k] for k in shown],
            right,
            any(is_shortened(number) for row in (*matrix, right) for number in row),
        )

    def solution(self) -> Iterator[Block]:
        e = self.e
        yield Heading("5. Solve them")
        if 1 < e.rank <= _MOST_ELIMINATED:
            yield from self._elimination()
        else:
            yield say("Eliminating one unknown after another, in exact fractions, gives:")
        yield Equations(
            [
                Chain([self.unknowns[k], *self.numerals.forms(Fraction(*e.coefficient(k)), RESULT_DIGITS)])
                for k in self.listed
                if k is not None
            ]
        )
        if text := equation(e):
            yield Verbatim(text)
        yield say(
            "This is the only minimum. A step $d$ away from it raises $S$ by the sum of the squares of $Xd$, which "
            "is positive, since no column that was kept is a combination of the others."
        )
        if self.scene.sample:
            yield Figure("fit", "The least-squares fit.")

    def _elimination(self) -> Iterator[Block]:
        rows = [[self.e.moments.product(i, j) for j in (*self.kept, -1)] for i in self.kept]
        for done, unknown in enumerate(self.unknowns[:-1], 1):
            pivot, *others = rows
            rows = [[a - row[0] / pivot[0] * b for a, b in zip(row[1:], pivot[1:], strict=True)] for row in others]
            yield say(
                "Subtract multiples of the first equation from the rest, so that ${b}$ drops out:", b=unknown.name
            )
            lefts = (zip(row, ([u] for u in self.unknowns[done:]), strict=False) for row in rows)
            yield Equations(
                [
                    Chain([self.numerals.combination(left), self.numerals(row[-1])])
                    for left, row in zip(lefts, rows, strict=True)
                ]
            )
        yield say("The last equation has one unknown. Solve it, and put each result back into the equation before:")

    def quality(self) -> Iterator[Block]:
        e, explained = self.e, symbol("bᵀ" + self.cross.name)
        count, sum_y = symbol("Σw" if self.w else "n"), symbol(f"Σ{self.w}y")
        values = {self.yy: e.moments.product(-1, -1), count: e.moments.total_weight, sum_y: e.moments.total(-1)}
        values[explained] = values[self.yy] - Fraction(*e.rss)
        numerals = Numerals.for_differences([(values[self.yy], Fraction(*e.rss))])
        yield say("Where the normal equations hold, the loss shortens to:")
        yield Equations([numerals.worked(LEAST, total(self.yy, minus(explained)), values, RESULT_DIGITS)])
        spread = total(self.yy, minus(over(square(sum_y), count))) if e.centred else self.yy
        yield from r_squared_step(6, numerals, spread, values, e.centred)
        yield from error_step(7, self.scene, self.numerals, values, e.n, e.rank)
        if VARIANCE not in values:
            return
        yield say(
            "The solution $b = ({gram})⁻¹{cross}$ is linear in $y$, so its covariance is $s²({gram})⁻¹$. Each "
            "standard error takes its own entry $c$ from the diagonal of that inverse.",
            gram=self.gram.name,
            cross=self.cross.name,
        )
        yield Equations([Chain([symbol("SE"), square_root(product(VARIANCE, symbol("c")))])])

        def row(k: int) -> list[str]:
            entry = e.bread_column(k)[k]
            numbers = (
                decimal(Fraction(*e.coefficient(k)), 7),
                decimal(entry, 7),
                Numerals.root(entry * values[VARIANCE]),
            )
            return [self.name(k), *map(cell, numbers)]

        yield self.table(["term", Math("b"), Math("c"), Math("SE")], row, 1)


def matrix_lesson(scene: Scene) -> Iterator[Block]:
    assert scene.covariance
    lesson = _Lesson(scene, scene.covariance.estimate)
    if not lesson.kept:
        yield Paragraph(["Every term is zero in every row, so there is nothing to solve."])
        return
    for part in (lesson.model, lesson.loss, lesson.system, lesson.solution, lesson.quality):
        yield from part()
