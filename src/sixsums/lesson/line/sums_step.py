"""The step that computes the six sums: from the points, or from the statistics that an exercise gives."""

from collections.abc import Sequence

from ...report.document import Equations, Math, Table
from ..template.formula import FALSE, Formula, given, named, root
from ..template.slots import Listing, Template, when
from ..template.working import Side, chain, symbols
from .author import Author
from .quantities import ROW_W, ROW_X, ROW_Y


def sums_step(a: Author) -> Template:
    blocks: Template = [a.step("Compute the sums")]
    blocks += when(given("is_date"), [a.say("A date is counted from 1970-01-01.")])
    if a.form.has_points:
        blocks += [a.say("Work out the products for each row, and add up each column."), *_hand_table(a)]
    elif a.form.given_as != "sums":
        blocks += [*given_statistics(a), a.say("Undo the definitions of these, and the sums follow:")]
    else:
        blocks.append(a.say("The sums are all that is needed of the data."))
    chains = []
    for true, used, undone in zip(a.true.sums, a.q.sums, _from_statistics(a), strict=False):
        working = [] if undone is None else [symbols(undone), a.working.numbers(undone)]
        rounded = Side(a.working.decimal(used).atoms, FALSE, ~used.equals(true))
        chains.append(chain(symbols(true), *working, a.working.fraction(true), a.working.decimal(true), rounded))
    blocks.append(Equations(chains))
    rounding = a.say("From here on, the symbols stand for the rounded sums. The last step shows what that costs.")
    blocks += when(a.q.is_rounded, [rounding])
    if not a.form.knows_yy:
        blocks.append(
            a.say("$Σy²$ is not given. It only lifts $S$ as a whole, so the best line does not depend on it.")
        )
    as_typed = a.say(
        "These floats were read as binary numbers, in which 0.1 is not quite a tenth, and that is why the sums do not "
        'end. All of them look like short decimals: to read them so, pass floats="decimal" (--floats decimal).'
    )
    return [*blocks, *when(given("looks_typed"), [as_typed])]


def _from_statistics(a: Author) -> list[Formula | None]:
    """Return how each sum follows from the means and the sums about them, if an exercise gives those."""
    if a.form.given_as == "sums":
        return [None] * 6
    q = a.true
    n, x, y = q.n, q.mean_x, q.mean_y
    return [None, n * x, n * y, q.sxx + n * x**2, q.sxy + n * x * y, q.syy + n * y**2]


def given_statistics(a: Author) -> Template:
    """Return what an exercise gives in place of the sums, and from that the sums about the means."""
    q, means = a.true, [a.true.n, a.true.mean_x, a.true.mean_y]
    if a.form.given_as == "centred":
        centred = [q.sxx, q.sxy, q.syy] if a.form.knows_yy else [q.sxx, q.sxy]
        return [a.say("Given: {values}.", values=a.working.all_stated([*means, *centred]))]
    sx, sy = named("s_x", root(q.sxx / (q.n - 1))), named("s_y", root(q.syy / (q.n - 1)))
    formulas = {"S_xx": (q.n - 1) * sx**2, "S_xy": (q.n - 1).times(q.r).times(sx).times(sy), "S_yy": (q.n - 1) * sy**2}
    return [
        a.say("Given: {values}.", values=a.working.all_stated([*means, sx, sy, q.r])),
        Equations([a.working.worked(q.like_a_sum(symbol, formula)) for symbol, formula in formulas.items()]),
    ]


def listed_points(a: Author, columns: dict[str, Formula], totals: Sequence[Formula | None], digits: int) -> Template:
    """Return a table with a row for each of the listed points, which has a column of dates if x is one."""

    def table(*labels: str) -> Table:
        rows: Template = [Listing("points", len(labels), list(columns.values()), digits, a.form.precision.full, totals)]
        return Table([*labels, *map(Math, columns)], rows, len(labels), has_total=True)

    return when(given("is_date"), [table("row", "date")], [table("row")])


def _hand_table(a: Author) -> Template:
    q, x, y = a.true, ROW_X, ROW_Y
    products = {"x": x, "y": y, "x²": x * x, "xy": x * y, "y²": y * y}
    totals: list[Formula | None] = [q.x, q.y, q.xx, q.xy, q.yy]
    if a.form.is_weighted:
        products = {"w": ROW_W, "x": x, "y": y} | {f"w{name}": ROW_W * value for name, value in products.items()}
        totals = [q.n, None, None, *totals]
    return listed_points(a, products, totals, a.form.precision.columns)
