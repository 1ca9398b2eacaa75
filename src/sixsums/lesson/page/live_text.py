"""What the page says of a line besides its derivation, as templates: the summary, a prediction, and the JSON."""

import math
from fractions import Fraction
from typing import Any

from ...report.document import Equations, Math, Paragraph, Table
from ..line.author import Author
from ..line.inference_steps import has_errors
from ..line.prediction_step import Prediction
from ..line.solution_steps import FITTED
from ..line.whole import on_its_own_scale
from ..meaning import slope_words
from ..template.formula import Formula, call, given, is_defined, root
from ..template.slots import Template, when
from ..template.working import chain
from ..testing import percent


def _has_scatter(a: Author) -> Formula:
    return has_errors(a) & (a.q.s > 0)


def _terms(a: Author) -> list[dict[str, Formula]]:
    """Return the row of the intercept, and that of the slope."""
    rows = []
    for estimate, error in list(zip(a.q.coefficients, a.q.errors, strict=True))[::-1]:
        t, (low, high) = estimate / error, a.testing.ends(estimate, error)
        p = call("t_tail", t, a.q.df)
        rows.append({"estimate": estimate, "std_error": error, "t": t, "p": p, "ci_low": low, "ci_high": high})
    return rows


def summary(a: Author, conditions: list[str]) -> Template:
    """Return the summary. `conditions` hold for the original data only."""
    q, working, tail = a.q, a.working, (1 - a.form.level) / 2
    rows: Template = [
        [name, *(a.testing.chance_cell(value) if key == "p" else working.number(value) for key, value in row.items())]
        for name, row in zip(("intercept", "slope"), _terms(a), strict=True)
    ]
    header: Template = [
        "",
        "estimate",
        "std. error",
        Math(a.testing.letter),
        Math("p"),
        percent(tail),
        percent(1 - tail),
    ]
    statistics = [
        *when(is_defined(q.r2), [*working.all_stated([q.r, q.r2]), ", "]),
        *when(has_errors(a), [working.stated(q.s), ", "]),
        working.stated(q.count),
        ". ",
        *when(q.least.equals(0), ["Every point lies on the line, so there is no scatter to judge it by. "]),
    ]
    classical = when(
        given("was_robust"), ["The errors are now the classical ones, since robust ones need the command."]
    )
    return [
        Equations([chain(FITTED, a.line(q))]),
        Paragraph(slope_words(q.slope)),
        *on_its_own_scale(a),
        *when(_has_scatter(a), [Table(header, rows, together=2)]),
        Paragraph([*statistics, *when(given("is_changed"), classical, [" ".join(conditions)])]),
    ]


def prediction(a: Author) -> Template:
    p, working, level = Prediction(a, 0), a.working, percent(a.form.level)

    def span(error: Formula) -> Template:
        low, high = a.testing.ends(p.fitted, error)
        return [working.number(low), " to ", working.number(high)]

    mean = a.phrase(f" With {level} confidence, the mean of {{y}} there lies in {{span}}.", span=span(p.of_mean))
    new = a.phrase(" A single new value lies in {span}.", span=span(p.of_new))
    return [
        *a.phrase("The line gives {fitted}.", fitted=working.stated(p.fitted)),
        *when(_has_scatter(a), [*mean, *when(is_defined(p.of_new), new)]),
        *when(given("is_outside"), [" This is beyond the range of the points, where the line may not hold."]),
    ]


def band(a: Author) -> dict[str, Formula]:
    """Return the line and the ends of its two bands at the input "at_0"."""
    p = Prediction(a, 0)
    ends = (*a.testing.ends(p.fitted, p.of_mean), *a.testing.ends(p.fitted, p.of_new))
    return dict(zip(("fit", "ci_low", "ci_high", "pi_low", "pi_high"), (p.fitted, *ends), strict=True))


def result(a: Author) -> dict[str, Any]:
    """Return the numbers of `fit --format json`, but for the names. Those of the likelihood need rows of one weight."""
    q, terms = a.q, _terms(a)
    f = q.slope**2 / q.variance_of(1, 0)
    found: dict[str, Any] = {
        "n": q.count,
        "rss": q.least,
        "sigma": root(q.least / q.df_resid),
        "r2": q.r2,
        "adj_r2": 1 - (1 - q.r2) * (q.count - 1) / q.df_resid,
        "r": q.r,
        "f": f,
        "f_p": terms[1]["p"],
        "df_model": 1,
        "df_resid": q.df_resid,
        "df_error": None if a.form.knows_sigma else q.df_resid,
    }
    if not a.form.is_weighted:
        likelihood = -q.count / 2 * (call("log", Fraction(math.tau) * q.least / q.count) + 1)
        criteria = {"aic": 3 * 2 - 2 * likelihood, "bic": 3 * call("log", q.count) - 2 * likelihood}
        found |= {"loglik": likelihood, **criteria}
    return found | {"centred": True, "level": float(a.form.level), "se": "classical", "terms": terms}
