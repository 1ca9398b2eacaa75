"""The separate lines of a model such as y ~ g * x: the equation of each, and whether their slopes differ."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

from ..covariance.base import Covariance
from ..estimators.estimate import Estimate
from ..exact.algebra.rounding import nearest
from ..exact.sums.by_cell import Cell
from ..report.phrases import f_test
from ..wording import listed
from .cells import Product, averaged_columns, numeric_part
from .distributions import f_tail
from .summary import error_df

MOST_LINES = 50


def columns_in_cell(e: Estimate, cell: Cell) -> dict[Product, dict[int, Fraction]]:
    """Return, for each product of numeric variables, the kept columns that make up its coefficient in a cell."""
    found: dict[Product, dict[int, Fraction]] = defaultdict(dict)
    values = averaged_columns(e, [{level: Fraction(1)} for level in cell])
    for column in e.kept:
        if values[column]:
            found[numeric_part(e.design, e.columns.items[column].block)][column] = values[column]
    return dict(sorted(found.items(), key=lambda item: len(item[0])))


def slopes_of_lines(covariance: Covariance) -> str | None:
    """Say whether the slopes differ, if the model gives each of a few cells a line with a slope of its own."""
    e, design = covariance.estimate, covariance.estimate.design
    if len(design.numeric) != 1 or not design.categories or e.dependences:
        return None
    if math.prod(map(len, e.columns.levels)) > MOST_LINES:
        return None
    slopes = [columns_in_cell(e, cell).get(tuple(design.numeric), {}) for cell in product(*e.columns.levels)]
    differences = [[Fraction(own.get(k, 0) - slopes[0].get(k, 0)) for k in e.kept] for own in slopes[1:]]
    if not any(map(any, differences)):
        return None
    from .rational import independent
    from .wald import wald_test

    restrictions = independent(differences)
    test = wald_test(covariance, restrictions)
    if test.p is None:
        return None
    columns = listed([category.column for category in design.categories])
    return _verdict(columns, len(restrictions), error_df(covariance), test.f, test.p, covariance.inference.level)


def slopes_of_groups(estimates: Sequence[Estimate], columns: Sequence[str], level: float) -> str | None:
    """Say whether the lines of some groups differ in slope, by the analysis of covariance, which has one σ for all."""
    if any(e.design.spec.penalty is not None for e in estimates):
        return None
    slopes = [e.exact[-1] for e in estimates]
    rss, df_error = sum(Fraction(*e.rss) for e in estimates), sum(e.df_resid for e in estimates)
    if len(estimates) < 2 or None in slopes or not rss:
        return None
    lines = [(1 / e.bread_column(e.rank - 1)[-1], e.exact[-1] or Fraction(0)) for e in estimates]
    common = sum(spread * slope for spread, slope in lines) / sum(spread for spread, _ in lines)
    df = len(lines) - 1
    f = nearest(Fraction(sum(spread * (slope - common) ** 2 for spread, slope in lines)) / df / (rss / df_error))
    verdict = _verdict(listed(columns), df, df_error, f, float(f_tail(f, df, float(df_error))), level)
    return f"{verdict} This test takes the scatter to be the same in every group."


def _verdict(columns: str, df: int, df_error: int | None, f: float | None, p: float, level: float) -> str:
    differ = "differ" if p < 1 - level else "do not differ significantly"
    return f"The slopes {differ} between the levels of {columns}: {f_test(df, df_error, f, p)}"
