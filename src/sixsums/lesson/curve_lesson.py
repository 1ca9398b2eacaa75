"""The lesson for a curve: its slopes, the steps down its loss, and the errors from the last of them."""

import math
from collections.abc import Iterator
from fractions import Fraction

from ..design.curves.curve import Curve
from ..design.curves.design import CurveDesign
from ..design.curves.spelling import spelled
from ..design.expression import label
from ..estimators.estimate import Estimate
from ..exact.algebra.rounding import rounded
from ..report.document import Block, Figure, Heading, Table, Verbatim, say
from ..wording import counted, listed, printable, short_number
from .curve_equation import curve_equation
from .equation import coefficient_texts
from .landscape import Landscape
from .scene import Scene

_MOST_STEPS = 14


def curve_lesson(scene: Scene) -> Iterator[Block]:
    assert scene.covariance
    e = scene.covariance.estimate
    assert isinstance(e.design, CurveDesign)
    yield from _loss(e, e.design.curve)
    yield from _slopes(e, e.design.curve)
    yield from _start(e.design)
    if scene.take_landscape:
        yield from _steps(e, scene.take_landscape())
    yield from _result(scene, e)


def _weight(e: Estimate) -> str:
    return "w " if e.design.weighting else ""


def _loss(e: Estimate, curve: Curve) -> Iterator[Block]:
    yield Heading("1. The curve and its loss")
    yield Verbatim(printable(f"f = {curve.function}"))
    yield say(
        "In each of the {rows}, the curve misses {y} by the residual e = {y} − f. The best values of {names} make "
        "the loss S = Σ {w}e² least. For a line, setting the slopes of S to zero gives linear equations. For a "
        "curve it seldom does, so we start somewhere and improve the curve step by step.",
        rows=counted(e.sums.rows, "row"),
        y=printable(label(curve.response)),
        names=printable(listed(curve.parameters, 12)),
        w=_weight(e),
    )


def _slopes(e: Estimate, curve: Curve) -> Iterator[Block]:
    yield Heading("2. Each step is a linear fit")
    yield say("A small change in a parameter moves the curve by that change times the curve's slope by the parameter:")
    for k, slope in sorted(zip(curve.free, curve.slopes, strict=True)):
        yield Verbatim(printable(f"∂f/∂{curve.parameters[k]} = {spelled(curve, slope) or '(too long to print)'}"))
    yield say(
        "So we want the changes whose moves come nearest to the residuals. That is the least-squares fit of e on the "
        "slopes, which are the columns of a matrix J: solve Jᵀ{w}J · change = Jᵀ{w}e, add the changes, and repeat. "
        "This is the method of Gauss and Newton. A step that would overshoot is shortened, and the last few also "
        "allow for how the curve bends.",
        w=_weight(e).upper().strip(),
    )


def _start(design: CurveDesign) -> Iterator[Block]:
    curve, start = design.curve.but(bounded=design.bounds.limited), design.solutions[()].start
    linear = [curve.parameters[k] for k in curve.free[: curve.linear]]
    others = [f"{curve.parameters[k]} = {short_number(start[k], 4)}" for k in curve.free[curve.linear :]]
    yield Heading("3. Where to start")
    if linear:
        yield say(
            "f is linear in {names}, so no start is needed there: whatever the other parameters are, one linear fit "
            "gives the best values outright.",
            names=printable(listed(linear, 12)),
        )
    if others:
        yield say(
            "The descent began at {values}. A value that is not given is searched for: many are drawn on the scale of "
            "the data, the most promising descend, and the one that ends lowest is kept.",
            values=printable(listed(others, 12)),
        )


def _steps(e: Estimate, landscape: Landscape) -> Iterator[Block]:
    path, best = landscape.path, landscape.best
    digits = [_digits(best[k], *landscape.range_of(k)) for k in range(len(best))]
    rows = [
        [str(step or "start"), *map(short_number, values.tolist(), digits), short_number(loss, 10)]
        for step, (values, loss) in enumerate(path)
    ]
    if len(rows) > _MOST_STEPS:
        rows = [*rows[: _MOST_STEPS // 2], ["⋮"] * len(rows[0]), *rows[-_MOST_STEPS // 2 + 1 :]]
    yield Heading("4. The steps")
    if landscape.note:
        yield say("{note}", note=landscape.note)
    yield Table(["step", *map(printable, e.names), "S"], rows)
    assert isinstance(e.design, CurveDesign)
    if e.design.solutions[()].is_at_corner:
        yield say("The minimum is a corner of S, where the curve's bend meets a row: a step to either side raises S.")
    else:
        yield say("At the end the residuals are uncorrelated with every slope, so a further step would change nothing.")
    if len(best) > 1:
        yield Figure("contour", "The loss over two parameters, and the path of the steps. A line's would be ellipses.")


def _digits(value: float, low: float, high: float) -> int:
    """Return digits enough to show a parameter's steps, however far from zero it lies."""
    return min(6 + int(math.log10(max(abs(value) / (high - low), 1))), 17) if high > low else 17


def _result(scene: Scene, e: Estimate) -> Iterator[Block]:
    assert scene.result
    assert scene.covariance
    yield Heading(f"{5 if scene.take_landscape else 4}. The result and its errors")
    yield Verbatim(curve_equation(e))
    if scene.take_sample and scene.abscissa:
        yield Figure("fit", "The fitted curve.")
    if not e.df_resid or math.isinf(rounded(e.rss)):
        return
    yield say(
        "The loss left is S = {loss}, on {n} − {p} = {df} degrees of freedom, so s² = {variance}.",
        loss=short_number(Fraction(*e.rss)),
        n=f"{e.n:,}",
        p=str(e.rank),
        df=f"{e.df_resid:,}",
        variance=short_number(Fraction(*e.variance)),
    )
    how = "the roots of the diagonal of {scale}(Jᵀ{w}J)⁻¹.".format(
        scale="" if scene.covariance.inference.absolute_sigma else "s² ", w=_weight(e).upper().strip()
    )
    if scene.covariance.description:
        how = f"those of the same J and e. {scene.covariance.description}"
    yield say(
        "Near its minimum the curve behaves like the linear fit of the last step, so the standard errors are {how} "
        "They hold as far as the contours of S are near to ellipses.",
        how=printable(how),
    )
    rows = [
        [
            printable(row["term"]),
            estimate,
            "undefined" if row["std_error"] is None else short_number(row["std_error"], 4),
        ]
        for row, estimate in zip(scene.result.terms, coefficient_texts(e), strict=True)
    ]
    yield Table(["parameter", "estimate", "std. error"], rows)
