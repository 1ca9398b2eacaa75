"""How good a fit of several terms is: its residuals, sums of squares, errors, tests and predictions."""

from collections.abc import Sequence
from fractions import Fraction

from ...report.document import (
    Equations,
    Heading,
    Math,
    Paragraph,
    Table,
)
from ...report.sections import prediction_blocks
from ...wording import printable
from ..hypothesis import Hypothesis
from ..template.formula import UNDEFINED, Formula, call, given, letter, lifted, named, root
from ..template.slots import ListedRow, Listing, Template, tell, when
from ..template.working import chain, symbols
from ..testing import joint_test_step, percent
from .author import Author


def residuals(a: Author) -> Template:
    if not a.rows:
        return []
    w, y, fitted, precision = given("w"), given("y"), given("fitted"), a.scene.precision
    columns = {"y": y, "ŷ": fitted, "e": y - fitted, f"{a.w}e²": w * (y - fitted) ** 2}
    totals = [None, None, None, lifted(Fraction(*a.e.rss))]
    rows: Template = [Listing("rows", 1, list(columns.values()), precision.results, precision.full, totals)]
    return [
        a.step("The residuals"),
        *a.teach("The fitted values are $ŷ = Xb$, and the residuals $e = y − ŷ$. Their squares add up to $SSE$."),
        Table(["row", *map(Math, columns)], rows, has_total=True),
    ]


def listed_rows(a: Author) -> list[ListedRow | None]:
    b = [Fraction(*a.e.coefficient(k)) for k in range(a.e.rank if a.rows else 0)]
    fitted = (sum(map(Fraction.__mul__, b, row.columns), Fraction(0)) for row in a.rows)
    return [
        ListedRow([str(number)], {"w": row.weight, "y": row.y, "fitted": value})
        for number, (row, value) in enumerate(zip(a.rows, fitted, strict=True), 1)
    ]


def sums_of_squares(a: Author) -> Template:
    e, worked, digits = a.e, a.working.worked, a.scene.precision.sums
    yy = named(a.yy, e.moments.product(-1, -1), digits)
    n, y = (
        named("Σw" if a.w else "n", e.moments.total_weight, digits),
        named(f"Σ{a.w}y", e.moments.total(-1), digits),
    )
    total = named("SST", yy - y**2 / n if e.centred else yy, digits)
    least = named("SSE", yy - named(f"bᵀ{a.cross}", e.moments.product(-1, -1) - Fraction(*e.rss), digits), digits)
    explained = named("SSR", total - least, digits)
    r2 = named("R²", explained / total, a.scene.precision.to_tell_apart(total, least, spare=3))
    baseline = "its mean" if e.centred else "zero, since the model has no intercept"
    blocks = [
        a.step("How much the fit explains: SST = SSR + SSE"),
        *a.teach(
            f"Without a predictor, the best guess for $y$ is {baseline}, and the loss is the total sum of squares, "
            "$SST$. The regression removes $SSR$ of that, and leaves $SSE$. $R²$ is the share that is removed."
        ),
        Equations([worked(total), worked(least), worked(explained), *when(total > 0, [worked(r2)])]),
    ]
    if a.scene.options.get("anova"):
        assert a.scene.result
        f = a.scene.result.model["f"]
        dfs = lifted(e.df_model), lifted(e.df_resid)
        blocks.append(a.testing.anova(explained, least, dfs, UNDEFINED if f is None else lifted(Fraction(f))))
    return blocks


def _error(a: Author, weights: Sequence[Fraction], symbol: str) -> Formula:
    return named(f"SE({symbol})", root(a.covariance.quadratic_form(list(weights), list(weights))))


def errors(a: Author) -> Template:
    e, covariance, testing = a.e, a.covariance, a.testing
    blocks: Template = [a.step("How sure the fit is: errors, tests and intervals")]
    if not covariance.is_defined:
        return [*blocks, tell("The rows leave nothing from which to estimate the errors, so they are undefined.")]
    if covariance.inference.se:
        blocks.append(tell("{kind} They come from every residual, not from the sums.", kind=covariance.description))
    else:
        blocks += a.teach(
            "The solution is linear in $y$, so its covariance is $s²({gram})⁻¹$, where $s²$ is the variance of "
            "the errors. Each standard error takes its own entry $c$ from the diagonal of that inverse."
        )
        least = named("SSE", Fraction(*e.rss), a.scene.precision.sums)
        is_known = covariance.inference.absolute_sigma
        variance = named("s²", 1 if is_known else least / (named("n", e.n) - e.rank))
        rule = chain(symbols(letter("SE")), symbols(root(letter("s²") * letter("c"))))
        blocks.append(Equations([a.working.result(variance) if is_known else a.working.worked(variance), rule]))

    def row(k: int) -> Template:
        b, error = a.coefficient(k), _error(a, [Fraction(i == k) for i in range(e.rank)], "b")
        cells = [a.working.number(value, "cell") for value in (b, error, b / error, *testing.ends(b, error))]
        return [a.name(k), *cells[:3], testing.chance_cell(call("t_tail", b / error, testing.df)), *cells[3:]]

    letter_, tail = testing.letter, (1 - a.scene.level) / 2
    header = ["term", Math("b"), Math("SE"), Math(letter_), Math("p"), percent(tail), percent(1 - tail)]
    tested = tell("${t} = b/SE$ tests a coefficient against 0, and its interval is $b ± {t}* SE$.", t=letter_)
    blocks += [Paragraph([*tested.parts, " ", *testing.reach().parts]), a.table(header, row, 1, together=2)]
    return blocks + [block for hypothesis in a.scene.hypotheses for block in _test(a, hypothesis)]


def _test(a: Author, hypothesis: Hypothesis) -> Template:
    heading = Heading(f"Test {printable(hypothesis.text)}", 3)
    if hypothesis.joint:
        return [heading, joint_test_step(hypothesis, a.scene.level)]
    if (only := hypothesis.only) is not None:
        estimate, subject = a.coefficient(only), f"the true coefficient of {a.name(only)}"
        stated = a.working.result(estimate)
    else:
        estimate, subject = hypothesis.of(list(map(a.coefficient, range(a.e.rank)))), "the true value of g"
        stated = a.working.worked(estimate)
    error = _error(a, hypothesis.weights, estimate.name)
    return [
        heading,
        Equations([stated, a.working.result(error)]),
        *a.testing.test(hypothesis, estimate, error, subject),
    ]


def predictions(a: Author) -> Template:
    assert a.scene.result
    if "at" not in a.scene.result.answers:
        return []
    reason = a.teach(
        "A new row $x₀$ has the fitted value $x₀ᵀb$. The interval for the mean holds the error of that, "
        "$s²x₀ᵀ({gram})⁻¹x₀$ as a variance, and the one for a new row adds the scatter $s²$."
    )
    classical = [] if a.covariance.inference.se else reason
    return [a.step("Predict"), *classical, *prediction_blocks(a.scene.result.answers["at"])[1:]]
