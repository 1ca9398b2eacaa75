"""The lesson for several terms: XᵀX b = Xᵀy."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeVar

from ..covariance.base import Covariance
from ..design.expression import label
from ..report.document import (
    Block,
    Equations,
    Figure,
    Heading,
    Math,
    Matrices,
    Matrix,
    Paragraph,
    Table,
    Verbatim,
)
from ..report.numerals import SUBSCRIPTS
from ..report.sections import prediction_blocks
from ..wording import counted, printable
from .equation import equation
from .hypothesis import Hypothesis
from .scene import MatrixRow, Scene
from .template.formula import UNDEFINED, Formula, call, every, given, letter, lifted, named, root
from .template.slots import Facts, ListedRow, Listing, Template, filled, tell, when
from .template.working import Working, chain, relation, symbols
from .testing import Testing, joint_test_step, percent

Item = TypeVar("Item")

_WIDEST_MATRIX, _TALLEST_MATRIX = 4, 20
_MOST_LISTED = 12
_LARGEST_COMMON_DENOMINATOR = 10**7


def _abridged(items: Sequence[Item], most: int) -> list[Item | None]:
    """Return at most `most` items, with one None in place of those left out."""
    return list(items) if len(items) <= most else [*items[: most - 2], None, items[-1]]


class _Lesson:
    def __init__(self, scene: Scene, covariance: Covariance) -> None:
        self.scene, self.covariance, self.e = scene, covariance, (e := covariance.estimate)
        self.working, self.is_short = Working(scene.precision), bool(scene.options.get("short"))
        df = lifted(-1 if math.isinf(covariance.df) else int(covariance.df))
        self.testing = Testing(self.working, scene.level, df)
        self.indices = [str(k + (not e.centred)).translate(SUBSCRIPTS) for k in range(e.rank)]
        self.unknowns = [letter(f"b{index}") for index in self.indices]
        self.w = "w" if scene.is_weighted else ""
        self.gram, self.cross, self.yy = (f"{a}ᵀ{self.w.upper()}{b}" for a, b in ("XX", "Xy", "yy"))
        self.listed = _abridged(range(e.rank), _MOST_LISTED)
        self.is_small = e.rank <= _WIDEST_MATRIX
        has_few_rows = e.sums.rows <= _TALLEST_MATRIX and not self.is_short
        self.rows: list[MatrixRow] = scene.take_matrix() if scene.take_matrix and has_few_rows else []
        self._steps = 0

    def step(self, title: str) -> Heading:
        self._steps += 1
        return Heading(title, 3) if self.is_short else Heading(f"{self._steps}. {title}")

    def teach(self, template: str, **parts: Any) -> Template:
        return [] if self.is_short else [tell(template, gram=self.gram, cross=self.cross, **parts)]

    def name(self, k: int) -> str:
        return printable(self.e.names[self.e.kept[k]])

    def coefficient(self, k: int) -> Formula:
        return named(self.unknowns[k].name, Fraction(*self.e.coefficient(k)))

    def table(self, header: Template, row: Any, text_columns: int, together: int = 1) -> Table:
        rows = [["⋮"] * len(header) if k is None else row(k) for k in self.listed]
        return Table(header, rows, text_columns, together=together)

    def matrix(self, entries: Sequence[Sequence[Formula | Fraction | str]]) -> tuple[Matrix, Formula]:
        """Return a matrix of numbers and dots, and whether all its numbers are printed whole."""
        sides = [
            [symbols(letter(entry)) if isinstance(entry, str) else self.working.decimal(lifted(entry)) for entry in row]
            for row in entries
        ]
        is_exact = every(*(side.is_exact for row in sides for side in row))
        return Matrix([[side.atoms[0] for side in row] for row in sides]), is_exact

    def defined_as(self, symbol: str, entries: Sequence[Sequence[Fraction]]) -> Template:
        matrix, is_exact = self.matrix(entries)
        return [Math(symbol), *relation(is_exact), matrix]

    def answer(self) -> Template:
        text = equation(self.e)
        heading = Heading("Answer", 3 if self.is_short else 2)
        return [heading, Verbatim(text) if text else Equations(self._results())]

    def _results(self) -> Template:
        return [self.working.result(self.coefficient(k), not self.is_short) for k in self.listed if k is not None]

    def model(self) -> Template:
        design = self.e.design
        blocks = [
            self.step("Write the model as columns"),
            *self.teach(
                "The response $y$ is {y}, in {rows}. Each term is a column of the matrix $X$ and has one unknown. A "
                "category has a column of 0s and 1s for each level, and the intercept a column of 1s. The fitted "
                "values are $Xb$.",
                y=self.scene.name("y")
                if design.regressed == design.formula.response
                else printable(label(design.regressed)),
                rows=counted(self.e.n, "row"),
            ),
            self.table(["unknown", "term"], lambda k: [Math(self.unknowns[k].name), self.name(k)], 2),
        ]
        if self.rows and self.is_small:
            parts = self.defined_as("X", [row.columns for row in self.rows])
            parts += [Math(", "), *self.defined_as("y", [[row.y] for row in self.rows])]
            if self.w:
                parts += [Math(", "), *self.defined_as("w", [[row.weight] for row in self.rows])]
            blocks.append(Matrices(parts))
        if self.w:
            blocks.append(tell("$W$ is the matrix that has each row's weight $w$ on its diagonal, and 0 elsewhere."))
        return blocks

    def loss(self) -> Template:
        error = letter("y")
        for k in _abridged(range(self.e.rank), 5):
            if k is None:
                error -= letter("⋯")
            else:
                error -= (
                    self.unknowns[k] if self.e.centred and not k else self.unknowns[k] * letter(f"x{self.indices[k]}")
                )
        b, transposed, gram, cross = map(letter, ("b", "bᵀ", self.gram, self.cross))
        summed = (letter("Σ") * letter("w") if self.w else letter("Σ")) * error**2
        expanded = transposed * gram * b - 2 * transposed * cross + letter(self.yy)
        blocks = [
            self.step("Define the loss and expand it"),
            *self.teach(
                f"As for a line, add up the squared errors{', each times its weight' if self.w else ''}. Multiplied "
                "out, they need only sums of products of two columns."
            ),
            Equations([chain(symbols(letter("S(b)")), symbols(summed), symbols(expanded))]),
        ]
        if self.scene.has_bowl:
            first, second = self.scene.coefficient_names()
            caption = f"The loss over the coefficients of {first} and {second}, with the rest at their best."
            blocks.append(Figure("surface", caption))
        half = letter("½") * (letter("∂S") / letter("∂b"))
        return [
            *blocks,
            self.step("Set every partial derivative to zero"),
            *self.teach("At the lowest point the loss is level in every unknown, which gives one equation for each."),
            Equations([chain(symbols(half), symbols(gram * b - cross), symbols(0))]),
        ]

    def system(self) -> Template:
        kept, shown = self.e.kept, _abridged(range(self.e.rank), _WIDEST_MATRIX)

        def entry(i: int | None, column: int | None) -> Formula | str:
            if i is None or column is None:
                return "⋯" if i is not None else "⋮" if column is not None else "⋱"
            return named("", self.e.moments.product(kept[i], column), self.scene.precision.columns)

        gram, gram_is_exact = self.matrix([[entry(i, None if j is None else kept[j]) for j in shown] for i in shown])
        cross, cross_is_exact = self.matrix([[entry(i, -1)] for i in shown])
        unknowns = Matrix([[Math("⋮" if k is None else self.unknowns[k].name)] for k in shown])
        return [
            self.step("Put in the sums"),
            *self.teach(
                "Each entry of ${gram}$ is the sum of the products of two columns, and each of ${cross}$ that of a "
                "column and $y$."
            ),
            tell("These are the normal equations, ${gram}b = {cross}$:", gram=self.gram, cross=self.cross),
            Matrices([gram, unknowns, *relation(gram_is_exact & cross_is_exact), cross]),
        ]

    def solution(self) -> Template:
        blocks: Template = [self.step("Solve them")]
        if self.is_small and self.e.rank > 1 and not self.is_short:
            blocks += [*self._elimination(), Equations(self._results()), *self._inverse()]
        elif self.is_small:
            blocks += [*self._inverse(), Equations(self._results())]
        else:
            blocks += [tell("Eliminating one unknown after another, exactly, gives:"), Equations(self._results())]
        blocks += self.teach(
            "This is the only minimum. A step $d$ away from it raises $S$ by the sum of the squares of $Xd$, which "
            "is positive, since no column that was kept is a combination of the others."
        )
        has_figure = self.scene.take_sample and not self.is_short
        return [*blocks, *([Figure("fit", "The least-squares fit.")] if has_figure else [])]

    def _elimination(self) -> Template:
        kept, digits, blocks = self.e.kept, self.scene.precision.columns, []
        rows = [[self.e.moments.product(i, j) for j in (*kept, -1)] for i in kept]
        for done, unknown in enumerate(self.unknowns[:-1], 1):
            pivot, *others = rows
            rows = [[a - row[0] / pivot[0] * b for a, b in zip(row[1:], pivot[1:], strict=True)] for row in others]
            chains = []
            for *left, right in rows:
                terms = list(zip(map(lifted, left), self.unknowns[done:], strict=True))
                chains.append(
                    chain(self.working.combination(terms, digits), self.working.decimal(named("", right, digits)))
                )
            said = tell(
                "Subtract multiples of the first equation from the rest, so that ${b}$ drops out:", b=unknown.name
            )
            blocks += [said, Equations(chains)]
        return [
            *blocks,
            tell("The last equation has one unknown. Solve it, and put each result back into the one before:"),
        ]

    def _inverse(self) -> Template:
        inverse = [self.e.bread_column(k) for k in range(self.e.rank)]
        common, symbol = math.lcm(*(entry.denominator for row in inverse for entry in row)), f"({self.gram})⁻¹"
        parts = self.defined_as(symbol, inverse)
        if 1 < common < _LARGEST_COMMON_DENOMINATOR:
            whole, is_exact = self.matrix([[entry * common for entry in row] for row in inverse])
            parts = [Math(symbol), *relation(is_exact), *symbols(lifted(1) / common).atoms, whole]
        said = tell("The solution is $b = ({gram})⁻¹{cross}$, with the inverse:", gram=self.gram, cross=self.cross)
        return [said, Matrices(parts)]

    def residuals(self) -> Template:
        if not self.rows:
            return []
        w, y, fitted, precision = given("w"), given("y"), given("fitted"), self.scene.precision
        columns = {"y": y, "ŷ": fitted, "e": y - fitted, f"{self.w}e²": w * (y - fitted) ** 2}
        totals = [None, None, None, lifted(Fraction(*self.e.rss))]
        rows: Template = [Listing("rows", 1, list(columns.values()), precision.results, precision.full, totals)]
        return [
            self.step("The residuals"),
            *self.teach(
                "The fitted values are $ŷ = Xb$, and the residuals $e = y − ŷ$. Their squares add up to $SSE$."
            ),
            Table(["row", *map(Math, columns)], rows, has_total=True),
        ]

    def listed_rows(self) -> list[ListedRow | None]:
        b = [Fraction(*self.e.coefficient(k)) for k in range(self.e.rank if self.rows else 0)]
        fitted = (sum(map(Fraction.__mul__, b, row.columns), Fraction(0)) for row in self.rows)
        return [
            ListedRow([str(number)], {"w": row.weight, "y": row.y, "fitted": value})
            for number, (row, value) in enumerate(zip(self.rows, fitted, strict=True), 1)
        ]

    def sums_of_squares(self) -> Template:
        e, worked, digits = self.e, self.working.worked, self.scene.precision.sums
        yy = named(self.yy, e.moments.product(-1, -1), digits)
        n, y = (
            named("Σw" if self.w else "n", e.moments.total_weight, digits),
            named(f"Σ{self.w}y", e.moments.total(-1), digits),
        )
        total = named("SST", yy - y**2 / n if e.centred else yy, digits)
        least = named(
            "SSE", yy - named(f"bᵀ{self.cross}", e.moments.product(-1, -1) - Fraction(*e.rss), digits), digits
        )
        explained = named("SSR", total - least, digits)
        r2 = named("R²", explained / total, self.scene.precision.to_tell_apart(total, least, spare=3))
        baseline = "its mean" if e.centred else "zero, since the model has no intercept"
        blocks = [
            self.step("How much the fit explains: SST = SSR + SSE"),
            *self.teach(
                f"Without a predictor, the best guess for $y$ is {baseline}, and the loss is the total sum of squares, "
                "$SST$. The regression removes $SSR$ of that, and leaves $SSE$. $R²$ is the share that is removed."
            ),
            Equations([worked(total), worked(least), worked(explained), *when(total > 0, [worked(r2)])]),
        ]
        if self.scene.options.get("anova"):
            assert self.scene.result
            f = self.scene.result.model["f"]
            dfs = lifted(e.df_model), lifted(e.df_resid)
            blocks.append(self.testing.anova(explained, least, dfs, UNDEFINED if f is None else lifted(Fraction(f))))
        return blocks

    def _error(self, weights: Sequence[Fraction], symbol: str) -> Formula:
        return named(f"SE({symbol})", root(self.covariance.quadratic_form(list(weights), list(weights))))

    def errors(self) -> Template:
        e, covariance, testing = self.e, self.covariance, self.testing
        blocks: Template = [self.step("How sure the fit is: errors, tests and intervals")]
        if not covariance.is_defined:
            return [*blocks, tell("The rows leave nothing from which to estimate the errors, so they are undefined.")]
        if covariance.inference.se:
            blocks.append(tell("{kind} They come from every residual, not from the sums.", kind=covariance.description))
        else:
            blocks += self.teach(
                "The solution is linear in $y$, so its covariance is $s²({gram})⁻¹$, where $s²$ is the variance of "
                "the errors. Each standard error takes its own entry $c$ from the diagonal of that inverse."
            )
            least = named("SSE", Fraction(*e.rss), self.scene.precision.sums)
            is_known = covariance.inference.absolute_sigma
            variance = named("s²", 1 if is_known else least / (named("n", e.n) - e.rank))
            rule = chain(symbols(letter("SE")), symbols(root(letter("s²") * letter("c"))))
            blocks.append(
                Equations([self.working.result(variance) if is_known else self.working.worked(variance), rule])
            )

        def row(k: int) -> Template:
            b, error = self.coefficient(k), self._error([Fraction(i == k) for i in range(e.rank)], "b")
            cells = [self.working.number(value, "cell") for value in (b, error, b / error, *testing.ends(b, error))]
            return [self.name(k), *cells[:3], testing.chance_cell(call("t_tail", b / error, testing.df)), *cells[3:]]

        letter_, tail = testing.letter, (1 - self.scene.level) / 2
        header = ["term", Math("b"), Math("SE"), Math(letter_), Math("p"), percent(tail), percent(1 - tail)]
        tested = tell("${t} = b/SE$ tests a coefficient against 0, and its interval is $b ± {t}* SE$.", t=letter_)
        blocks += [Paragraph([*tested.parts, " ", *testing.reach().parts]), self.table(header, row, 1, together=2)]
        return blocks + [block for hypothesis in self.scene.hypotheses for block in self._test(hypothesis)]

    def _test(self, hypothesis: Hypothesis) -> Template:
        heading = Heading(f"Test {printable(hypothesis.text)}", 3)
        if hypothesis.joint:
            return [heading, joint_test_step(hypothesis, self.scene.level)]
        terms = [(weight, self.coefficient(k)) for k, weight in enumerate(hypothesis.weights) if weight]
        if hypothesis.only is not None:
            estimate, subject = terms[0][1], f"the true coefficient of {self.name(hypothesis.only)}"
            stated = self.working.result(estimate)
        else:
            total = terms[0][1] if terms[0][0] == 1 else terms[0][0] * terms[0][1]
            for weight, b in terms[1:]:
                term = b if abs(weight) == 1 else abs(weight) * b
                total = total + term if weight > 0 else total - term
            estimate, subject = named("g", total), "the true value of g"
            stated = self.working.worked(estimate)
        error = self._error(hypothesis.weights, estimate.name)
        return [
            heading,
            Equations([stated, self.working.result(error)]),
            *self.testing.test(hypothesis, estimate, error, subject),
        ]

    def predictions(self) -> Template:
        assert self.scene.result
        if "at" not in self.scene.result.answers:
            return []
        reason = self.teach(
            "A new row $x₀$ has the fitted value $x₀ᵀb$. The interval for the mean holds the error of that, "
            "$s²x₀ᵀ({gram})⁻¹x₀$ as a variance, and the one for a new row adds the scatter $s²$."
        )
        classical = [] if self.covariance.inference.se else reason
        return [self.step("Predict"), *classical, *prediction_blocks(self.scene.result.answers["at"])[1:]]


def matrix_lesson(scene: Scene, remarks: list[Block]) -> list[Block]:
    assert scene.covariance
    if not scene.covariance.estimate.kept:
        return [Paragraph(["Every term is zero in every row, so there is nothing to solve."]), *remarks]
    lesson = _Lesson(scene, scene.covariance)
    parts = [lesson.model, *([] if lesson.is_short else [lesson.loss]), lesson.system, lesson.solution]
    parts += [lesson.residuals, lesson.sums_of_squares, lesson.errors, lesson.predictions]
    blocks = [*lesson.answer(), *remarks, *(block for part in parts for block in part())]
    return filled(blocks, Facts(sources={"rows": lesson.listed_rows()}))
