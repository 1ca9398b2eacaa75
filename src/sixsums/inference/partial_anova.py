"""The analyses of variance of types II and III, in which the order of the terms does not matter."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from ..covariance.base import Covariance
from ..covariance.classical import Classical
from ..design.formula import Category
from ..estimators.estimate import Estimate
from ..moments.moments import Moments
from ..moments.regression import Regression
from ..wording import listed
from .anova import anova_row, classical_test, residual_row, term_names
from .cells import Shares, averaged_columns, empty_cells, equal_shares, numeric_part
from .distributions import f_tail
from .estimability import estimable_part
from .rational import exact_matrix
from .wald import Wald, wald_test

Restrictions = list[list[Fraction]]


class _Effect(NamedTuple):
    df: int
    gain: Fraction
    """What the RSS would rise by without it."""
    test: Wald


def partial_anova(covariance: Covariance, kind: int) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the table of type 2 or 3, and what is to be known of its tests."""
    e, rows, reasons = covariance.estimate, [], []
    terms, empty = [set(term) for term in e.design.formula.whole_terms], empty_cells(e)
    blocks_of_terms = e.design.formula.blocks
    for name, term, blocks in zip(term_names(e.design), terms, blocks_of_terms, strict=True):
        higher = [k for other, own in zip(terms, blocks_of_terms, strict=True) if term < other for k in own]
        if kind == 3 and higher:
            effect = _averaged_effect(covariance, blocks)
            if any(len(numeric_part(e.design, k)) > len(numeric_part(e.design, blocks[0])) for k in higher):
                reasons.append(f"Type III tests {name} where the numbers that it interacts with are zero.")
        else:
            effect = _added_effect(covariance, blocks, higher)
        rows.append(anova_row(name, *effect))
        wanted = len(_columns_of(e, blocks))
        if effect.test.reason:
            reasons.append(f"The F of {name} is undefined. {effect.test.reason}")
        elif effect.df < wanted:
            reasons.append(_lost_freedom(name, effect.df, wanted, empty))
    if not e.centred and any(all(isinstance(variable, Category) for variable in term) for term in terms):
        reasons.append("Without an intercept, the test of the first category is also one of the overall level.")
    return [*rows, residual_row(e)], reasons


def _lost_freedom(name: str, df: int, wanted: int, empty: list[str]) -> str:
    cause = "it cannot be told from other terms"
    if empty:
        cause = f"no row has {listed(empty, 3, 'or')}, and a comparison that needs an empty cell cannot be made"
    if not df:
        return f"{name} cannot be tested: {cause}."
    return f"{name} is tested on {df} of its {wanted} degrees of freedom: {cause}."


def _columns_of(e: Estimate, blocks: Sequence[int]) -> list[int]:
    return [column for column, item in enumerate(e.columns.items[:-1]) if item.block in blocks]


def _added_effect(covariance: Covariance, blocks: Sequence[int], higher: list[int]) -> _Effect:
    """Return what a term adds to all those that do not contain it."""
    e = covariance.estimate
    blurred = {column for column, dependence in e.dependences.items() if not dependence.is_exact}
    own, above = ([k for k in _columns_of(e, some) if k not in blurred] for some in (blocks, higher))
    rest = sorted(set(range(len(e.names))) - {*own, *above, *blurred})
    without, with_it = (Regression(e.moments.select([*columns, -1])) for columns in (rest, rest + own))
    df, gain = with_it.rank - without.rank, Fraction(*without.rss) - Fraction(*with_it.rss)
    if isinstance(covariance, Classical) or not df:
        return _Effect(df, gain, classical_test(covariance, gain, df))
    # As in car: the Wald statistic of the term with those that contain it, less that of those alone.
    both, alone = (_outside(e, [(rest + own)[k] for k in fit.kept]) for fit in (without, with_it))
    whole, part = wald_test(covariance, both), wald_test(covariance, alone)
    if whole.f is None or part.reason or not alone:
        return _Effect(df, gain, whole)
    f = max(len(both) * whole.f - len(alone) * (part.f or 0), 0) / df
    return _Effect(df, gain, Wald(f, float(f_tail(f, df, float(covariance.df)))))


def _outside(e: Estimate, columns: list[int]) -> Any:
    """Return the restrictions which say that some independent columns hold the whole fit."""
    if set(columns) <= set(e.kept):
        return [k for k, column in enumerate(e.kept) if column not in columns]
    freed = e.moments.select([*columns, *e.kept]).partial_out(len(columns))
    added = Regression(freed.select([*range(e.rank), 0])).kept
    return [[freed.product(i, j) for j in range(e.rank)] for i in added]


def _averaged_contrasts(e: Estimate, block: int) -> list[list[Fraction]]:
    design = e.design
    own, choices = design.layout.blocks[block], [[shares] for shares in equal_shares(e)]
    for factor, is_contrast in zip(own.factors, own.contrasts, strict=True):
        choices[factor] = _comparisons(e.columns.levels[factor], is_contrast)
    is_alike = [numeric_part(design, item.block) == numeric_part(design, block) for item in e.columns.items[:-1]]
    return [
        [value if alike else Fraction(0) for value, alike in zip(averaged_columns(e, shares), is_alike, strict=True)]
        for shares in product(*choices)
    ]


def _averaged_effect(covariance: Covariance, blocks: Sequence[int]) -> _Effect:
    """Return a term's effect averaged evenly over the other categories, as far as the data can estimate that."""
    e = covariance.estimate
    restrictions = estimable_part(e, [row for block in blocks for row in _averaged_contrasts(e, block)])
    gain = _sum_of_squares(e, restrictions)
    is_classical = isinstance(covariance, Classical)
    test = classical_test(covariance, gain, len(restrictions)) if is_classical else wald_test(covariance, restrictions)
    return _Effect(len(restrictions), gain, test)


def _comparisons(levels: Sequence[str], is_contrast: bool) -> list[Shares]:
    if is_contrast:
        return [{level: Fraction(1), levels[0]: Fraction(-1)} for level in levels[1:]]
    return [{level: Fraction(1)} for level in levels]


def _sum_of_squares(e: Estimate, restrictions: Restrictions) -> Fraction:
    """Return how far the RSS rises under some restrictions in reduced echelon form.

    Each fixes its first coefficient by the free ones, so the restricted fit has a combined column for each of those.
    """
    size = e.rank + 1
    fixed = {next(k for k, value in enumerate(row) if value): [*row, Fraction(0)] for row in restrictions}
    free = [k for k in range(size) if k not in fixed]
    mixing = exact_matrix([[-fixed[i][k] if i in fixed else Fraction(i == k) for k in free] for i in range(size)])
    moments = e.moments.select([*e.kept, -1])
    gram = exact_matrix([[moments.product(i, j) for j in range(size)] for i in range(size)])
    whole, divisor = (mixing.transpose() * gram * mixing).numer_denom()
    rows = [list(map(int, row)) for row in whole.tolist()]
    restricted = Regression(Moments([""] * len(free), rows, [1] * len(free), int(divisor)))
    return Fraction(*restricted.rss) - Fraction(*e.rss)
