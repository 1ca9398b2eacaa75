"""How good a line is: its residuals, its sums of squares, and its errors, tests and intervals."""

from fractions import Fraction

from ...report.document import Equations
from ..hypothesis import Hypothesis
from ..template.formula import Formula, given, is_defined, lifted, named, root
from ..template.slots import Template, Text, when
from ..testing import joint_test_step, percent
from .author import Author
from .quantities import ROW_W, ROW_X, ROW_Y
from .sums_step import listed_points

_SLOPE_IS_ZERO = Hypothesis("", [Fraction(0), Fraction(1)])


def has_errors(a: Author) -> Formula:
    return a.q.has_residuals & is_defined(a.q.errors[0])


def inference_steps(a: Author) -> Template:
    fit = [*_residuals(a), *_sums_of_squares(a), *_errors(a)]
    return when(a.q.has_residuals, [*fit, *when(has_errors(a), [*_tests(a), *_intervals(a)])])


def _residuals(a: Author) -> Template:
    if a.form.is_short or not a.form.has_points:
        return []
    q = a.true
    fitted = q.slope * ROW_X + q.intercept
    columns = {"x": ROW_X, "y": ROW_Y, "ŷ": fitted, "e": ROW_Y - fitted, f"{q.w}e²": ROW_W * (ROW_Y - fitted) ** 2}
    adds_to_zero = lifted(0) if a.form.has_intercept and not a.form.is_weighted else None
    return [
        a.step("The residuals"),
        a.say(
            "A residual $e = y − ŷ$ is what the line misses a point by. Their {weighted}squares add up to the least "
            "loss, which is called $SSE$.",
            weighted="weighted " if a.form.is_weighted else "",
        ),
        *when(a.q.is_rounded, [a.say("These are the residuals of the line from the exact sums.")]),
        *listed_points(a, columns, [None, None, None, adds_to_zero, q.least], a.form.precision.results),
    ]


def _sums_of_squares(a: Author) -> Template:
    q, worked = a.q, a.working.worked
    if a.form.has_intercept:
        baseline, shares = "its mean", [worked(q.r2), worked(q.r)]
        correlation = ", and the correlation $r$ is its root, with the sign of the slope"
    else:
        baseline, shares, correlation = "zero, since the line has no intercept", [worked(q.r2)], ""
    blocks = [
        a.step("How much the line explains: SST = SSR + SSE"),
        *a.teach(
            f"Without $x$, the best guess for $y$ is {baseline}, and the loss is the total sum of squares, $SST$. The "
            "regression removes $SSR$ of that, and leaves the sum of squared errors, $SSE$. $R²$ is the share that is "
            f"removed{correlation}."
        ),
        Equations([worked(q.total), worked(q.explained), worked(q.least), *when(q.total > 0, shares)]),
        *when(q.total.equals(0), [a.say("There is no loss to remove, so $R²$ is undefined.")]),
    ]
    if a.form.with_anova:
        blocks.append(a.testing.anova(q.explained, q.least, (lifted(1), q.df_resid), q.slope**2 / q.variance_of(1, 0)))
        usual = a.teach("A mean square is a sum of squares over its degrees of freedom, and $F$ is their ratio.")
        own = [a.say("$F$ uses this fit's own errors, and so is not the ratio of the mean squares.")]
        blocks += own if a.form.knows_sigma else when(q.is_robust, own, usual)
    return blocks


def _errors(a: Author) -> Template:
    q, working, heading = (
        a.q,
        a.working,
        a.step("Standard errors and a test" if a.form.is_short else "How sure the line is: standard errors"),
    )
    formulas = [q.s / root(q.sxx), q.s * root(1 / q.n + q.mean_x**2 / q.sxx)]
    classical = [working.worked(named(error.name, formula)) for error, formula in zip(q.errors, formulas, strict=False)]
    carried = " The intercept adds the error of $ȳ$ to that of the slope, carried over the distance $x̄$."
    reason = a.teach(
        "The slope is a weighted sum of the $y$ values, ${a} = Σ{w}{top}y / {bottom}$. The variances of independent "
        "errors add, each times its factor squared, and that leaves $s² / {bottom}$.{intercept}",
        top="(x − x̄)" if a.form.has_intercept else "x",
        bottom=q.sxx.name,
        intercept=a.phrase(carried) if a.form.has_intercept else "",
    )
    if a.form.knows_sigma:
        known = a.say("The errors of the rows are taken as given, so at weight 1 they have $s = 1$.")
        return [heading, known, *reason, Equations(classical)]
    scatter = a.teach(
        "Other data would give another line. How far off depends on the scatter $s$ of the points. Fitting {unknowns} "
        "makes the residuals a little too small, so $SSE$ is divided by $n − {rank}$, where $n$ counts the "
        "observations.",
        unknowns="two unknowns" if a.form.has_intercept else "one unknown",
        rank=len(q.unknowns),
    )
    s = working.worked(named("s", root(q.least / q.df_resid)))
    usual = [Equations([s, *classical])] if a.form.is_short else [Equations([s]), *reason, Equations(classical)]
    robust = [
        Equations([s]),
        a.say("{kind} They come from every residual, not from the sums.", kind=Text("errors")),
        *when(has_errors(a), [Equations(list(map(working.result, q.errors)))], [a.say("Here they are undefined.")]),
    ]
    too_few = a.say(
        "With as many unknowns as rows, nothing is left from which to estimate the scatter, so the standard errors "
        "are undefined, and there is no test or interval."
    )
    return [heading, *when(is_defined(q.variance), [*scatter, *when(q.is_robust, robust, usual)], [too_few])]


def _tests(a: Author) -> Template:
    title = "Test the hypothesis" if a.form.hypotheses else "Test the slope"
    blocks: Template = [] if a.form.is_short else [a.step(title)]
    blocks += a.teach("A test asks how many standard errors the estimate lies from a supposed true value.")
    return blocks + [block for each in a.form.hypotheses or [_SLOPE_IS_ZERO] for block in _test(a, each)]


def _test(a: Author, hypothesis: Hypothesis) -> Template:
    q, text = a.q, hypothesis.text
    if hypothesis.joint:
        left_out = a.say("The joint test of {text} is worked out only for the original sums.", text=text)
        return when(given("is_changed") | q.is_rounded, [left_out], [joint_test_step(hypothesis, a.form.level)])
    of_intercept, of_slope = [Fraction(0), *hypothesis.weights][-2:]
    if not of_intercept:
        return a.testing.test(hypothesis, q.slope, q.errors[0], "the true slope")
    if not of_slope:
        return a.testing.test(hypothesis, q.intercept, q.errors[1], "the true intercept")
    combined = hypothesis.of([q.intercept, q.slope])
    error = named("SE(g)", root(q.variance_of(of_slope, of_intercept)))
    return [
        a.say("For {text}, combine the coefficients. The error of $g$ follows from their covariance.", text=text),
        Equations([a.working.worked(combined), a.working.result(error)]),
        *a.testing.test(hypothesis, combined, error, "the true value of g"),
    ]


def _intervals(a: Author) -> Template:
    testing = a.testing
    is_known = a.form.is_short and not any(each.side or each.joint for each in a.form.hypotheses)
    intervals = [testing.interval(*pair) for pair in zip(a.q.coefficients, a.q.errors, strict=True)]
    heading = a.step(f"Confidence intervals at {percent(a.form.level)}")
    return [heading, *([] if is_known else [testing.reach()]), Equations(intervals)]
