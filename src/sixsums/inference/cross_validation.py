"""The error of predicting each fold from the fit of all the other rows."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from ..estimators.estimate import Estimate
from ..estimators.ordinary import Ordinary
from ..exact.algebra.rounding import root
from ..moments.folds import Folds
from ..moments.products import Products
from ..wording import counted, listed, quoted
from .distributions import defined

ONE_FOLD = "The rows are all in one fold, so the cross-validated error is undefined."
_MOST_NAMED = 3
_BITS = 160


def cross_validated(e: Estimate) -> tuple[dict[str, Any], list[str]]:
    """Return the statistics of an unpenalised fit's folds, and their warnings."""
    folds: Folds = e.sums.folds[()]
    if len(folds) < 2:
        return {"folds": len(folds), "cv_rmse": None}, [ONE_FOLD]
    squares, unlearned = [], {}
    for place, name in enumerate(folds.names):
        own, lost = _held_out_exactly(e, folds, name)
        squares.append(own / e.moments.total_weight)
        if lost:
            unlearned[place] = lost
    statistics = {"folds": len(folds), "cv_rmse": defined(_root_of_sum(squares))}
    return statistics, unlearned_warnings(e, folds, unlearned)


def _held_out_exactly(e: Estimate, folds: Folds, name: str) -> tuple[Fraction, list[int]]:
    """Return Σ w e² over one fold, and the columns that have a coefficient only through its rows."""
    inside = folds.of(name)
    outside = Ordinary(e.design, e.sums - inside)
    residual = [*outside.regressed, Fraction(-1)]
    moments = Products(e.design.layout, inside, e.columns.items, e.moments.names).select([*outside.kept, -1])
    return moments.quadratic_form(residual, residual), sorted(set(e.kept) - set(outside.kept))


def _root_of_sum(parts: Sequence[Fraction]) -> float:
    """Return the root of a sum, rounded once. Its own denominator would be as long as those of all its parts."""
    largest = max(parts)
    shift = max(0, _BITS + largest.denominator.bit_length() - largest.numerator.bit_length())
    low = sum((part.numerator << shift) // part.denominator for part in parts)
    if (found := root(low, 1 << shift)) == root(low + len(parts), 1 << shift):
        return found
    return root(*sum(parts).as_integer_ratio())


def unlearned_warnings(e: Estimate, folds: Folds, unlearned: Mapping[int, list[int]]) -> list[str]:
    """Warn of the coefficients that the rows outside some folds cannot give."""
    if not unlearned:
        return []
    lone, cases = _lone_levels(e, folds), []
    for place in sorted(unlearned)[:_MOST_NAMED]:
        name, terms = folds.names[place], listed([e.names[column] for column in unlearned[place]], 4)
        fold = f"fold {name if folds.dealt else quoted(name)}"
        cases.append(f"only {fold} has {listed(lone[name], 4)}" if name in lone else f"{terms} needs {fold}")
    if rest := len(unlearned) - len(cases):
        cases.append(f"and so for {counted(rest, 'more fold')}")
    return [
        f"Not every coefficient can be estimated without each fold: {'; '.join(cases)}. In predicting that fold, "
        "such a coefficient counts as zero."
    ]


def _lone_levels(e: Estimate, folds: Folds) -> dict[str, list[str]]:
    """Return, by fold, the levels that no other fold has."""
    lone: dict[str, list[str]] = {}
    for factor, category in enumerate(e.design.categories):
        key = min((key for key in folds.sums.totals if factor in key), key=len)
        homes: dict[str, set[str]] = {}
        for fold, *levels in folds.sums.totals[key]:
            homes.setdefault(levels[key.index(factor)], set()).add(fold)
        for level, (fold, *others) in sorted(homes.items()):
            if not others:
                lone.setdefault(fold, []).append(f"{category.column} = {quoted(level)}")
    return lone
