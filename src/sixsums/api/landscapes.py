"""From a fitted curve and its rows to the loss that its lesson shows."""

from ..design.curves.design import CurveDesign
from ..estimators.curves.reading import points_of
from ..lesson.landscape import Landscape
from ..lesson.sample import MOST_POINTS, SEED
from ..passes.revisit import Source, revisit
from .record import Record


def landscape_of(record: Record, source: Source) -> Landscape:
    design, sums = record.design, record.sums
    assert isinstance(design, CurveDesign)
    # This pass fails if the rows are not those of the fit.
    for _ in revisit(design, sums, source, lambda rows: None):
        pass
    points = points_of(design, sums, source, design.curve.predictors, lambda rows: rows.evaluate(design.curve.response))
    return Landscape(design, points.sample(MOST_POINTS, SEED), sums.rows)
