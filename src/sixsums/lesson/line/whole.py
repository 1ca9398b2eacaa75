"""The whole lesson for a line: the answer, and then the way to it."""

from ...report.document import Equations, Heading, Math, Paragraph, Raised
from ..meaning import slope_words
from ..template.formula import is_defined, letter, magnitude
from ..template.slots import Template, when
from ..template.working import Side, chain, symbols
from .author import Author
from .descent_steps import descent_step
from .inference_steps import inference_steps
from .loss_steps import loss_steps
from .prediction_step import prediction_step
from .solution_steps import FITTED, cost_of_rounding, derivatives, short_solution, solution, the_line


def line_lesson(a: Author, remarks: Template) -> Template:
    if a.form.is_short:
        found, drawn = short_solution(a), []
    else:
        found, drawn = [*loss_steps(a), *derivatives(a), *solution(a)], the_line(a)
    assessed = inference_steps(a) if a.form.knows_yy else []
    return [
        *_answer(a),
        *remarks,
        *found,
        *when(a.q.has_slope, [*drawn, *assessed, *prediction_step(a)]),
        *(when(a.true.has_slope, descent_step(a)) if a.form.with_descent else []),
        *cost_of_rounding(a),
    ]


def _answer(a: Author) -> Template:
    q, working = a.q, a.working
    equations = [chain(FITTED, a.line(q))]
    shares = [q.r, q.r2] if a.form.has_intercept else [q.r2]
    remarks = [*when(q.is_rounded, ["This is the line from the rounded sums. "]), *slope_words(q.slope)]
    if not a.form.is_short:
        equations += [working.result(each, longest=True) for each in q.coefficients]
        remarks += when(q.has_residuals & is_defined(q.r2), [" The fit has ", *working.all_stated(shares), "."])
    answer = [Equations(equations), Paragraph(remarks), *on_its_own_scale(a), *_cancelling(a)]
    undefined = a.say("No one line is best, so the slope is undefined.")
    return [Heading("Answer", 3 if a.form.is_short else 2), *when(q.has_slope, answer, [undefined])]


def on_its_own_scale(a: Author) -> Template:
    """Return the exponential or the power law that a line in logarithms stands for."""
    if not (logarithms := a.form.logarithms):
        return []
    factor, exponent = logarithms.coefficients(a.q.slope, a.q.intercept)
    if logarithms.is_power:
        power = Raised([Math("X")], a.working.decimal(exponent).atoms)
    else:
        power = Raised([Math("e")], a.working.combination([(exponent, letter("X"))]).atoms)
    law = Side([a.working.number(factor), Math("·"), power], a.working.decimal(factor).is_exact)
    said = a.say(
        "Undo the logarithm, with $Y$ for {inner_y} and $X$ for {inner_x}. This gives the median of $Y$, not its mean:",
        inner_y=logarithms.y_inside,
        inner_x=logarithms.x_inside,
    )
    return when(is_defined(factor), [said, Equations([chain(symbols(letter("Y")), law)])])


def _cancelling(a: Author) -> Template:
    """Return a warning if the shortened sums are too short to redo the subtractions with."""
    lost, is_shortened = magnitude(a.q.xx / a.q.sxx), ~a.working.decimal(a.q.xx).is_exact
    warning = a.say(
        "The $x$ values lie close together, so the subtractions below cancel {lost} digits. Every result is right, "
        "but to redo them by hand, ask for --digits {enough}.",
        lost=a.working.number(lost),
        enough=a.working.number(lost + 8),
    )
    return when(is_shortened & (lost > max(a.form.precision.sums - 5, 3)), [warning])
