"""From a line whose rows have errors in both x and y to the record of its fit."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from ..covariance.base import Inference
from ..design.curves.curve import Curve
from ..design.curves.ranges import bounds_of
from ..design.design import Design
from ..design.errors_in_x import DemingDesign, YorkDesign
from ..design.expression import Expression, Name, Number, label, substituted
from ..design.iterated import Solution
from ..design.parser import parse
from ..errors import ModelError
from ..estimators.curves.fitting import Survey, solved
from ..estimators.ordinary import Ordinary
from ..exact.algebra.rounding import nearest, root
from ..passes.revisit import Source
from .curves import check_is_local, survey_of
from .fitting import fit_record
from .record import Record

# In units of their spreads about their means, x and y have a slope near 1, which is where the search looks. The rows
# are weighted by 1/σy² besides.
_MISS = "((x - mean_x)*(b/spread_x) + a - (y - mean_y)/spread_y)/sqrt(1 + (b*(spread_y/spread_x)*(of_x/of_y))^2)"
_PARAMETERS = {"a": "the height", "b": "the slope"}


def errors_in_x_record(line: Design, source: Source, inference: Inference, scheduler: Any) -> Record:
    if line.line is None or not line.formula.intercept:
        raise ModelError(f"--deming and --sigma-x are for a line with an intercept, not for {line.spec.formula}.")
    if line.formula.bases:
        raise line.formula.bases[0].error("With errors in x, centre and scale with numbers, as in I((x - 10)/2).")
    if line.spec.deming is None:
        check_is_local(scheduler)
        return _york_record(line, source, inference)
    design = DemingDesign(line.spec, line.schema)
    design.notes += line.notes
    return fit_record(design, source, inference, scheduler)


def _york_record(line: Design, source: Source, inference: Inference) -> Record:
    """Minimise Σ (y − a − bx)² / (σy² + b²σx²), which may have several minima, as a curve's loss."""
    assert line.sigma_x
    assert line.given_weight
    source.table.keep()
    survey = survey_of(line, source)
    (mean_x, spread_x), (mean_y, spread_y) = _frames(survey)
    numbers = {"mean_x": mean_x, "spread_x": spread_x, "mean_y": mean_y, "spread_y": spread_y}
    parts: dict[str, Expression] = {name: Number(Fraction(value), repr(value)) for name, value in numbers.items()}
    parts |= {"x": line.numeric[0], "y": line.formula.response, "of_x": line.sigma_x, "of_y": line.given_weight}
    parts |= {letter: Name(name) for letter, name in _PARAMETERS.items()}
    names = tuple(_PARAMETERS.values())
    curve = Curve(Number(Fraction(0), "0"), substituted(parse(_MISS), parts), names)
    no_slope = f"York's line has no slope: {label(line.numeric[0])} is constant, or the best line is vertical."
    try:
        found = solved(curve, survey, source, np.full(2, np.nan), bounds_of((), names))
    except ModelError:
        raise ModelError(no_slope) from None
    solutions = {
        group: Solution([values[1] * spread_y / spread_x, mean_x, mean_y + values[0] * spread_y], ())
        for group, (values, *_) in found.solutions.items()
    }
    design = YorkDesign(line.spec, line.schema).at(solutions, dict.fromkeys(found.failures, no_slope))
    design.notes += line.notes
    return fit_record(design, source, inference)


def _frames(survey: Survey) -> Iterator[tuple[float, float]]:
    """Yield the mean and the spread of x and then of y, over all groups."""
    moments = Ordinary(survey.design, survey.sums.pooled()).moments
    for column in (1, 2):
        mean = moments.total(column) / moments.total_weight
        variance = moments.product(column, column) / moments.total_weight - mean**2
        yield nearest(mean), root(*variance.as_integer_ratio()) or 1.0
