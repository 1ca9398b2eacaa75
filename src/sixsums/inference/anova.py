"""What some terms add to those before them: the sequential analysis of variance, and tests of nested models."""

import math
from collections import Counter
from fractions import Fraction
from itertools import groupby
from typing import Any

from ..covariance.base import Covariance
from ..covariance.classical import Classical
from ..design.design import Design, term_label
from ..estimators.estimate import Estimate
from ..exact.algebra.rounding import nearest
from ..moments.moments import Moments
from ..moments.regression import Regression
from ..report.answers import Comparison
from .distributions import defined, f_tail
from .summary import error_df
from .wald import Wald, wald_test


def term_names(design: Design) -> list[str]:
    """Return a name for each term that no other row of a table has: beside conc, a category of it is C(conc)."""
    terms, names = design.formula.whole_terms, ["Residuals"]
    counts = Counter(map(term_label, terms))
    for term in terms:
        name = term_label(term)
        if counts[name] > 1:
            name = ":".join(map(str, term))
        while name in names:
            name = f"`{name}`"
        names.append(name)
    return names[1:]


def kept_by_term(e: Estimate) -> list[tuple[str, list[int]]]:
    """Return each term that has a kept column, with the positions of its columns among the kept."""
    terms = zip(term_names(e.design), e.design.formula.blocks, strict=True)
    name_of = {block: name for name, blocks in terms for block in blocks}
    runs = groupby(range(e.rank), key=lambda k: name_of.get(e.columns.items[e.kept[k]].block))
    return [(name, list(run)) for name, run in runs if name]


def anova_row(name: str, df: int, gain: Fraction, test: Wald) -> dict[str, Any]:
    squares = {"ss": defined(nearest(gain)), "ms": defined(nearest(gain / df)) if df else None}
    return {"term": name, "df": df, **squares, "f": test.f, "p": test.p}


def residual_row(e: Estimate) -> dict[str, Any]:
    return anova_row("Residuals", e.df_resid, Fraction(*e.rss), Wald())


def classical_test(covariance: Covariance, gain: Fraction, df: int) -> Wald:
    """Return the Wald test with classical errors, which is F = (gain / df) / σ², exactly."""
    if not (df and covariance.is_defined and (gain or covariance.scale[0])):
        return Wald()
    f = nearest(gain / df / Fraction(*covariance.scale)) if covariance.scale[0] else math.inf
    return Wald(defined(f), float(f_tail(f, df, float(covariance.df))))


def _rows_of(moments: Moments, rows: list[int], zeros: int = 0) -> list[list[Fraction]]:
    return [[*[Fraction(0)] * zeros, *(moments.product(i, j) for j in range(len(moments.names)))] for i in rows]


def sequential_anova(covariance: Covariance) -> tuple[list[dict[str, Any]], list[str]]:
    """Return what each term takes off the RSS of those before it, with its test; and why any test is undefined."""
    e, rows, reasons = covariance.estimate, [], []
    before = Fraction(*e.tss)

    for name, positions in kept_by_term(e):
        after = Fraction(*Regression(e.moments.select([*e.kept[: positions[-1] + 1], -1])).rss)
        if isinstance(covariance, Classical):
            test = classical_test(covariance, before - after, len(positions))
        elif positions[-1] + 1 == e.rank:
            test = wald_test(covariance, positions)
        else:
            # The term adds nothing if its columns, freed of the earlier ones, are orthogonal to the fit.
            freed = e.kept_moments.partial_out(positions[0])
            test = wald_test(covariance, _rows_of(freed, list(range(len(positions))), positions[0]))
        rows.append(anova_row(name, len(positions), before - after, test))
        reasons += [f"The F of {name} is undefined. {test.reason}"] if test.reason else []
        before = after
    return [*rows, residual_row(e)], reasons


def nested_test(covariance: Covariance, smaller: Estimate, both: Moments | None) -> tuple[Comparison, str]:
    """Return the test against a nested model, and why it is undefined if it is.

    Unless the errors are classical, `both` holds the moments of the smaller model's kept columns and then the larger's.
    """
    e, df = covariance.estimate, covariance.estimate.rank - smaller.rank
    gain = Fraction(*smaller.rss) - Fraction(*e.rss)
    if both is None:
        test = classical_test(covariance, gain, df)
    else:
        freed = both.partial_out(smaller.rank)
        added = Regression(freed.select([*range(e.rank), 0])).kept
        test = wald_test(covariance, _rows_of(freed, added[:df]))
    sums = defined(nearest(Fraction(*smaller.rss))), smaller.df_resid, df, defined(nearest(gain))
    return Comparison(smaller.design.spec.formula or "", *sums, test.f, test.p, error_df(covariance)), test.reason
