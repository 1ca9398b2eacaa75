"""Predictions from a line, with the intervals for the mean and for a new value."""

from ...report.document import Equations
from ..template.formula import Formula, given, is_defined, lifted, named, root
from ..template.slots import Template, Text, when
from ..testing import percent
from .author import Author
from .inference_steps import has_errors


class Prediction:
    """The line at the input "at_k", for a new row whose weight is "at_weight_k"."""

    def __init__(self, a: Author, k: int) -> None:
        q, self.key = a.q, f"at_{k}"
        self.x = q.like_a_sum("x₀", given(self.key))
        self.weight = named("w₀", given(f"at_weight_{k}")) if a.form.is_weighted else lifted(1)
        height = q.height(q.slope, q.intercept, self.x)
        self.fitted = named("ŷ₀", height, a.form.precision.to_tell_apart(height, q.s, spare=2))
        self.of_mean = named("SE(ŷ₀)", root(q.variance_of(self.x, 1)))
        self.of_new = named("SE(y₀)", root(q.variance / self.weight + q.variance_of(self.x, 1)))


def prediction_step(a: Author) -> Template:
    each = [Prediction(a, k) for k in range(a.form.predictions)]
    if not each:
        return []
    reason = a.teach(
        "The confidence interval is for the mean of $y$ at some $x₀$, and holds only the error of the line. The "
        "prediction interval is for one new value $y₀$, which also scatters about the line."
    )
    blocks = [block for one in each for block in when(is_defined(one.x), _worked(a, one))]
    return when(is_defined(each[0].x), [a.step("Predict"), *when(has_errors(a), reason), *blocks])


def _worked(a: Author, p: Prediction) -> Template:
    q, working, level = a.q, a.working, percent(a.form.level)

    def interval(error: Formula, spread: Formula) -> Template:
        classical = working.worked(named(error.name, q.s * root(spread)))
        return [*when(q.is_robust, [working.result(error)], [classical]), a.testing.interval(p.fitted, error)]

    own = 1 / p.weight if a.form.is_weighted else lifted(1)
    if a.form.has_intercept:
        distance = (p.x - q.mean_x) ** 2 / q.sxx
        of_mean, of_new = 1 / q.n + distance, own + 1 / q.n + distance
    else:
        of_mean, of_new = p.x**2 / q.xx, own + p.x**2 / q.xx
    at = a.phrase("At {at} ({x0})", at=Text(p.key), x0=working.stated(p.x))
    at = when(given(f"{p.key}_is_named"), at, a.phrase("At {x0}", x0=working.stated(p.x)))
    new = [a.say(f"The {level} prediction interval for a new value:"), Equations(interval(p.of_new, of_new))]
    with_intervals = [
        a.say(f"{{at}}, the {level} confidence interval for the mean:", at=at),
        Equations([working.worked(p.fitted), *interval(p.of_mean, of_mean)]),
        *when(is_defined(p.of_new), new, [a.say("A prediction interval needs the weight of the new row.")]),
    ]
    return when(has_errors(a), with_intervals, [a.say("{at}:", at=at), Equations([working.worked(p.fitted)])])
