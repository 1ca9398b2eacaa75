"""Sums of squares term by term, F tests, and variance inflation."""

import math
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from ..exact.inverse import invert
from ..exact.rounding import nearest
from ..exact.solve import block, regress
from ..model.model import term_label
from .distributions import defined, f_tail
from .estimates import Estimates


class AnovaRow(NamedTuple):
    term: str
    df: int
    ss: float | None
    ms: float | None
    f: float | None = None
    p: float | None = None


def _tested(name: str, df: int, gain: Fraction, e: Estimates) -> AnovaRow:
    """F = (gain / df) / s²."""
    f = p = None
    if df and e.df_resid and (gain or e.values.rss):
        f = nearest(gain / df / Fraction(*e.variance)) if e.values.rss else math.inf
        p = float(f_tail(f, df, float(e.df_resid)))
    return AnovaRow(name, df, defined(nearest(gain)), defined(nearest(gain / df)) if df else None, defined(f), p)


def _kept_by_term(e: Estimates) -> list[tuple[str, list[int]]]:
    """Each term that has a kept column, with the positions of those among the kept."""
    runs = groupby(range(e.rank), key=lambda k: e.design.columns[e.solution.kept[k]].block)
    return [(term_label(e.model.formula.terms[block - 1]), list(run)) for block, run in runs if block]


def sequential_anova(e: Estimates) -> list[AnovaRow]:
    """What each term takes off the residual sum of squares of those before it."""
    gram, rows, before = e.design.gram, [], Fraction(*e.tss)
    for name, positions in _kept_by_term(e):
        columns = e.solution.kept[: positions[-1] + 1]
        inverse = invert(block(gram, columns))
        assert inverse is not None
        _, rss, denominator = regress(gram, columns, inverse, len(gram) - 1)
        after = Fraction(rss, denominator * e.design.divisors[-1] ** 2 * e.design.weight.divisor)
        rows.append(_tested(name, len(positions), before - after, e))
        before = after
    return [*rows, _tested("Residuals", e.df_resid, Fraction(*e.rss), e)._replace(f=None, p=None)]


def nested_test(larger: Estimates, smaller: Estimates) -> dict[str, Any]:
    gain = Fraction(*smaller.rss) - Fraction(*larger.rss)
    row = _tested("", larger.rank - smaller.rank, gain, larger)
    return {
        "formula": smaller.model.spec.formula,
        "rss": defined(nearest(Fraction(*smaller.rss))),
        "df_resid": smaller.df_resid,
        **{key: getattr(row, key) for key in ("df", "ss", "f", "p")},
    }


def inflation_factors(e: Estimates) -> dict[str, float | None]:
    """For each kept column but the intercept."""
    return {e.design.names[e.solution.kept[k]]: defined(e.inflation(k)) for k in range(e.centred, e.rank)}


def generalised_inflation(e: Estimates) -> dict[str, float | None]:
    """For each term, after Fox and Monette: det(centred XᵀX) · det((XᵀX)⁻¹), both over the term's columns."""
    terms = _kept_by_term(e)
    if all(len(positions) == 1 for _, positions in terms):
        return {name: defined(e.inflation(k)) for name, (k,) in terms}
    import flint
    import numpy as np

    from ..exact.large import ball_inverse, precision

    gram = np.array(block(e.design.gram, e.solution.kept), object)
    inverse, bits = ball_inverse(gram.tolist(), 128)
    factors = {}
    with precision(bits):
        for name, positions in terms:
            within = np.ix_(positions, positions)
            spread, count = gram[within], 1
            if e.centred:
                spread, count = spread * gram[0, 0] - np.outer(gram[0, positions], gram[0, positions]), gram[0, 0]
            product = flint.arb_mat(spread.tolist()) * flint.arb_mat(inverse[within].tolist()) / count
            factors[name] = defined(float(product.det()))
    return factors
