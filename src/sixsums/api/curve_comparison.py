"""A curve against a smaller one, or a linear model: whether that is nested in it, and the test."""

from fractions import Fraction

import numpy as np

from ..covariance.base import Inference
from ..design.curves.design import CurveDesign
from ..design.curves.ranges import bounds_of
from ..design.design import Design
from ..design.formula import Formula, sides_of, updated
from ..design.rows import Rows
from ..errors import ModelError, UsageError
from ..estimators.curves.reading import points_of
from ..estimators.curves.search import SEED
from ..estimators.curves.solving import SEARCHED_ROWS, solve
from ..estimators.estimate import Estimate
from ..exact.sums.plan import Array
from ..inference.anova import nested_test
from ..passes.revisit import Source
from ..report.answers import Comparison
from .curves import curve_record, parameters_of
from .fitting import fit_record
from .keywords import with_lags_of
from .record import Record

_SAME_CURVE = 1e-6
"""A curve imitates another if it misses that by less than this share of how far the other misses the data."""


def compared_curves(record: Record, source: Source | None, smaller: Record | str) -> tuple[Comparison, str]:
    """Return the F test of the extra sum of squares, and why it is undefined if it is."""
    if not isinstance(record.design, CurveDesign):
        raise ModelError("A curve cannot be tested as nested in a linear model. Write both as curves.")
    if record.inference.se:
        raise UsageError(
            "Curves are compared by their sums of squares, which needs classical errors. With robust errors, say what "
            'the smaller curve assumes in a test, such as --test "hill = 1".'
        )
    if source is None:
        raise UsageError("This comparison needs the rows, which a loaded fit does not have.")
    larger = record.estimate()
    other = (_refitted(record.design, source, smaller) if isinstance(smaller, str) else smaller).estimate()
    if _summed_response(larger) != _summed_response(other):
        raise ModelError(
            f"The fits differ in their data, response or weights ({larger.n:,} and {other.n:,} rows), so they cannot "
            "be compared. Pass the smaller model as a formula, and it is fitted to the same rows."
        )
    if other.rank >= larger.rank or not _can_imitate(record.design, larger, other, source):
        raise ModelError(
            f"{other.design.spec.formula} is not nested in {larger.design.spec.formula}, so there is no test. "
            "Compare their AIC."
        )
    if Fraction(*other.rss) < Fraction(*larger.rss) * (1 - Fraction(1, 10**10)):
        raise ModelError(
            f"{other.design.spec.formula} fits better than the larger curve, which is therefore not at its lowest "
            "minimum. Fit that again, with other values for --start or wider --bounds."
        )
    test, reason = nested_test(record.covariance(), other, None)
    return test, reason and f"The test against {test.formula} is undefined. {reason}"


def _refitted(design: CurveDesign, source: Source, text: str) -> Record:
    """Return the fit of another curve, or of a formula without parameters as a linear model, to the same rows."""
    formula = updated(text, Formula(design.formula.response, (), intercept=True))
    spec = design.spec._replace(
        formula=formula, cluster=(), required=design.needed, parameters=(), shape=None, bounds=()
    )
    source = with_lags_of(source, spec)
    schema = source.table.schema
    names = sides_of(formula, schema.matches)[1].names()
    if len(names) == 1 and not schema.matches(names[0]):
        spec = spec._replace(formula=f"{formula.partition('~')[0]} ~ 1")
    elif names and (parameters := parameters_of(formula, schema, design.spec.parameters)):
        return curve_record(spec._replace(parameters=parameters), source, Inference(), {})
    return fit_record(Design(spec, schema), source, Inference())


def _summed_response(e: Estimate) -> tuple[int, Fraction, Fraction]:
    layout = e.design.layout
    return e.n, e.moments.total_weight, Fraction(*e.moments.spread(layout.watched or layout.blocks[-1].polynomial))


def _can_imitate(design: CurveDesign, larger: Estimate, smaller: Estimate, source: Source) -> bool:
    """Return whether a curve can pass through the fitted values of a smaller model, on a sample of the rows."""
    own, wanted = design.request, smaller.design.request
    if not (set(wanted.numbers) <= set(own.numbers) and set(wanted.labels) <= set(own.labels)):
        return False
    residuals = smaller.residuals(leverage=False)

    def fitted(rows: Rows) -> Array:
        return residuals(Rows(smaller.design, rows.batch, rows.numbers, rows.labels, rows.positions)).fitted

    sample = points_of(design, larger.sums, source, design.curve.predictors, fitted).sample(SEARCHED_ROWS, SEED)
    allowed = _SAME_CURVE * np.sqrt(float(Fraction(*smaller.rss) * int(sample.counts[0]) / larger.sums.rows))
    estimates, anywhere = np.array(design.solutions[()].values), bounds_of((), design.spec.parameters)
    ends = (solve(design.curve, sample, start, anywhere).ends for start in (estimates, np.full_like(estimates, np.nan)))
    return any(end.misfit[0] <= allowed + 1e-13 * end.size[0] for end in ends)
