"""The error of predicting each fold from the fit of all the other rows."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ..estimators.batch_folds import solve_folds
from ..estimators.estimate import Estimate
from ..estimators.ordinary import Ordinary
from ..exact.algebra.rounding import root
from ..moments.folds import Folds, held_out_rss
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
    is_solved, total, doubt = solve_folds(e, folds)
    rest = {fold: _held_out(e, folds, fold) for fold in np.flatnonzero(~is_solved).tolist()}
    weight = e.moments.total_weight
    error = _root_of_sum([total / weight, *(own / weight for own, _ in rest.values())], doubt / weight)
    if error is None:
        exact = sum(_held_out(e, folds, fold)[0] for fold in range(len(folds)))
        error = root(*(exact / weight).as_integer_ratio())
    unlearned = {fold: lost for fold, (_, lost) in rest.items() if lost}
    return {"folds": len(folds), "cv_rmse": defined(error)}, unlearned_warnings(e, folds, unlearned)


def _held_out(e: Estimate, folds: Folds, fold: int) -> tuple[Fraction, list[int]]:
    """Return Σ w e² over one fold, and the columns that have a coefficient only through its rows."""
    outside = Ordinary(e.design, e.sums - folds.of(fold))
    rss = held_out_rss(outside, outside.moments, e.sums - outside.sums)
    return Fraction(*rss), sorted(set(e.kept) - set(outside.kept))


def _root_of_sum(parts: Sequence[Fraction], doubt: Fraction) -> float | None:
    """Return the root of a sum rounded once, or None if that is in doubt.

    The parts are cut short, since the denominator of their sum would be as long as all of theirs together.
    """
    largest = max(parts)
    unit = 1 << max(0, _BITS + largest.denominator.bit_length() - largest.numerator.bit_length())
    low = sum(math.floor(part * unit) for part in [*parts, -doubt])
    high = sum(math.ceil(part * unit) for part in [*parts, doubt])
    found = root(max(low, 0), unit)
    return found if found == root(high, unit) else None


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
