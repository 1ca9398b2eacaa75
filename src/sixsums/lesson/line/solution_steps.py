"""The normal equations of a line, and their solution."""

from ...report.document import Chain, Equations, Heading, Math, Paragraph, Table
from ..meaning import slope_words
from ..template.formula import UNDEFINED, Formula, choose, letter, named
from ..template.slots import Template, when
from ..template.working import chain, symbols
from .author import Author
from .loss_steps import S
from .sums_step import given_statistics

FITTED = symbols(letter("ŷ"))


def _linear(a: Author, of_slope: Formula, of_intercept: Formula | None, right: Formula, label: str) -> Chain:
    terms: list[tuple[Formula, Formula | None]] = [(of_slope, a.alpha)]
    if of_intercept is not None:
        terms.append((of_intercept, a.beta))
    left = a.working.combination(terms, a.form.precision.sums)
    return chain(left, a.working.decimal(a.q.like_a_sum("", right)), label=label)


def derivatives(a: Author) -> Template:
    q, both = a.q, a.form.has_intercept
    d = "∂" if both else "d"
    halves = [
        chain(symbols(letter("½") * (letter(f"{d}S") / letter(d + unknown.name))), symbols(half), symbols(0))
        for unknown, half in zip(q.unknowns, q.half_gradient(a.alpha, a.beta), strict=True)
    ]
    if both:
        equations = [_linear(a, q.xx, q.x, q.xy, "(1)"), _linear(a, q.x, q.n, q.y, "(2)")]
    else:
        equations = [_linear(a, q.xx, None, q.xy, "")]
    return [
        a.step("Set both partial derivatives to zero" if both else "Set the derivative to zero"),
        a.say(
            "At the lowest point the loss is level, so its derivative in each unknown is zero. Halving changes "
            "nothing and keeps the numbers small."
        ),
        Equations(halves),
        a.say("With the sums put in, these are the normal equations:" if both else "With the sums put in:"),
        Equations(equations),
    ]


def solution(a: Author) -> Template:
    q = a.q
    if not a.form.has_intercept:
        solved = [Equations([a.working.worked(q.slope)]), *_proof(a)]
        return [a.step("Solve the equation"), *when(q.has_slope, solved, _no_minimum(a))]
    top, bottom = q.n * q.xy - q.x * q.y, q.n * q.xx - q.x**2
    quotient = q.like_a_sum("", top) / q.like_a_sum("", bottom)
    slope = named(q.slope.name, top / bottom, q.slope.digits)
    intercept = named(q.intercept.name, (q.y - q.slope * q.x) / q.n, q.intercept.digits)
    solved = [
        a.say("Divide:"),
        Equations([a.working.worked(slope, quotient)]),
        a.say("Put that into (2), and solve for ${b}$:"),
        Equations([a.working.worked(intercept)]),
        Heading("The same line, in the form that homework uses", 3),
        a.say(
            "Divide the top and the bottom of the slope by ${n}$. What remains are sums about the means: "
            "$S_xx = Σ{w}(x − x̄)²$ and $S_xy = Σ{w}(x − x̄)(y − ȳ)$."
        ),
        Equations([a.working.worked(each) for each in (q.mean_x, q.mean_y, q.sxx, q.sxy, q.slope, q.intercept)]),
        *_proof(a),
    ]
    return [
        a.step("Solve the two equations"),
        a.say(
            "Multiply (1) by ${n}$ and (2) by $Σ{w}x$. Then ${b}$ has the same coefficient in both, and subtracting "
            "removes it."
        ),
        Equations(
            [
                _linear(a, q.n * q.xx, q.n * q.x, q.n * q.xy, f"(1) × {q.n.name}"),
                _linear(a, q.x * q.x, q.n * q.x, q.x * q.y, f"(2) × {q.x.name}"),
                _linear(a, bottom, None, top, "subtract"),
            ]
        ),
        *when(q.has_slope, solved, _no_minimum(a)),
    ]


def short_solution(a: Author) -> Template:
    """Return the line as homework finds it: from the sums about the means."""
    q, working = a.q, a.working
    means = [q.mean_x, q.mean_y, q.sxx, q.sxy] if a.form.has_intercept else []
    sums = a.say("{sums}.", sums=working.all_stated(dict.fromkeys([q.count, *q.sums])))
    solved = [working.worked(each) for each in q.coefficients]
    blocks = [sums, Equations([*map(working.worked, means), *solved])]
    if a.form.given_as != "sums":
        blocks = when(q.is_rounded, blocks, [*given_statistics(a), Equations(solved)])
    return [a.step("The line"), *when(q.has_slope, blocks, [sums, *_no_minimum(a)])]


def _no_minimum(a: Author) -> Template:
    by_rounding = a.say(
        "The coefficient of ${a}$ is positive for the true sums, but rounding has made it zero or negative. The "
        "rounded $S$ has no single lowest point."
    )
    by_noise = a.say(
        "The $x$ values differ only in their last bits, by rounding. In truth $x$ is constant, and the slope is "
        "undefined."
    )
    if a.form.has_intercept:
        reason = (
            "Every $x$ is the same, so $S_xx = Σ{w}(x − x̄)²$ is zero, and with it the coefficient of ${a}$. All lines "
            "through the mean point have the same $S$: there is no single minimum, and the slope is undefined."
        )
        constant = [a.say(reason), Equations([a.working.worked(a.q.mean_x), a.working.worked(a.q.mean_y)])]
    else:
        reason = "Every $x$ is zero, so all lines through the origin have the same $S$, and the slope is undefined."
        constant = [a.say(reason)]
    return when(a.true.has_slope, [by_rounding], when(a.true.sxx > 0, [by_noise], constant))


def _proof(a: Author) -> Template:
    q, least = a.q, letter("S_min")
    squares = least + q.sxx * (a.alpha - letter(f"{a.alpha.name}*")) ** 2
    reason = "The factor $Σ{w}x²$ is positive, and the square is zero only at the solution, so every other slope"
    shortened = q.yy - q.slope * q.xy
    if a.form.has_intercept:
        squares += q.n * (a.alpha * q.mean_x + a.beta - q.mean_y) ** 2
        shortened -= q.intercept * q.y
        reason = (
            "The factors $S_xx$ and ${n}$ are positive, and a square is never negative. Both squares are zero at the "
            "solution and nowhere else, so every other line"
        )
    blocks = [
        Heading("Why this is a minimum", 3),
        a.say(
            "A level point could also be a peak or a saddle. Call the slope just found ${a}*$, and complete the "
            "squares in $S$:"
        ),
        Equations([chain(symbols(S), symbols(squares))]),
        a.say(f"{reason} has a larger $S$."),
    ]
    if a.form.knows_yy:
        blocks.append(a.say("Where the normal equations hold, the loss of step 3 shortens to:"))
        blocks.append(Equations([a.working.worked(q.like_a_sum(least.name, shortened))]))
    return blocks


def the_line(a: Author) -> Template:
    drawn = [Paragraph(slope_words(a.q.slope)), *a.figure("fit", "The least-squares line.", needs_points=True)]
    return [a.step("Draw the line"), Equations([chain(FITTED, a.line(a.q))]), *when(~a.q.is_rounded, drawn)]


def cost_table(a: Author) -> Template:
    """Return the line from the rounded sums beside the true one."""
    rows: Template = []
    for ours, true in zip(a.q.coefficients, a.true.coefficients, strict=True):
        solved = choose(a.q.has_slope, ours, UNDEFINED)
        values = a.q.like_a_sum("", solved), a.q.like_a_sum("", true), named("", 100 * abs(solved / true - 1), 2)
        rows.append([Math(ours.name), *(a.working.number(value, "cell") for value in values)])
    negative = a.say("No data have the rounded sums, since they make the least sum of squares negative.")
    return [
        *when(~a.q.has_slope, [a.say("The rounded sums give no line at all.")], when(a.q.least < 0, [negative])),
        Table(["unknown", "from rounded sums", "from exact sums", "error in %"], rows),
    ]


def cost_of_rounding(a: Author) -> Template:
    moral = a.say(
        "The solution subtracts large numbers that are nearly equal, so a small change in a sum can become a large "
        "one in the answer. That is why sixsums never rounds them."
    )
    return when(a.q.is_rounded & a.true.has_slope, [Heading("What rounding the sums cost"), *cost_table(a), moral])
