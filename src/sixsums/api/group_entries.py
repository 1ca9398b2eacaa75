"""The JSON of many groups. Those of which nothing special is to be said are solved at once, and written like one."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from ..estimators.batch import BatchEstimate
from ..estimators.batch_groups import solve_groups
from ..estimators.estimate import Estimate
from ..exact.algebra.rounding import rounded, rounded_root
from ..exact.sums.plan import Array
from ..inference.caveats import NEAR_DEPENDENCE
from ..inference.distributions import chi_square_tail
from ..inference.stacked import summarise_groups
from ..inference.statistics import log_likelihood
from ..inference.summary import named_counts
from ..moments.noise import StorageNoise
from .groups import Groups
from .record import Record

_TINY = 1e-300
"""A smaller result may have lost digits, or be zero, of which a single fit would warn."""


def entries(
    record: Record, groups: Groups, entry_of: Callable[[int], dict[str, Any]], threads: int | None
) -> list[dict[str, Any]]:
    """Return what `entry_of` gives for each group."""
    rows, columns = _plain_groups(record, groups, threads)
    found: dict[int, dict[str, Any]] = {}
    if len(rows):
        like = entry_of(int(rows[0]))
        statistics = _records(_statistics(record, groups.places[rows], columns, like))
        levels = _records({name: column[rows].tolist() for name, column in groups.levels.items()})
        terms = [
            _records({field: columns.get((term["term"], field), [term[field]] * len(rows)) for field in term})
            for term in like["terms"]
        ]
        for row, group, own, *own_terms in zip(rows.tolist(), levels, statistics, *terms, strict=True):
            found[row] = {**like, **own, "group": group, "warnings": list(like["warnings"]), "terms": own_terms}
    return [found.get(row) or entry_of(row) for row in range(len(groups.places))]


def _records(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _plain_groups(record: Record, groups: Groups, threads: int | None) -> tuple[Array, dict[Any, list[Any]]]:
    """Return the rows of the groups with nothing undefined and no warning of their own, and the values of those."""
    design, sums, inference = record.design, record.sums, record.inference
    is_special = design.categories or design.clusterings or inference.se == "HAC" or design.spec.folds is not None
    if is_special or not BatchEstimate.suits(design):
        return groups.places[:0], {}
    is_plain, found = summarise_groups(design, sums, inference, record.meats, threads)
    is_settled, further = solve_groups(design, sums, _ask_for_further, threads=threads)
    if not (is_plain := is_plain & is_settled).any():
        return groups.places[:0], {}
    if not design.formula.terms:
        del found[None, "f"], found[None, "f_p"]
    for (_, field), values in found.items():
        is_plain &= np.isfinite(values)
        if field in ("rss", "estimate", "std_error"):
            is_plain &= np.abs(values) > _TINY
    for (_, field), values in further.items():
        is_plain &= values < 1 / 2 if field == "doubt" else np.isfinite(values)
    rows = np.flatnonzero(is_plain.take(groups.places, mode="clip") & groups.is_fitted)
    places = groups.places[rows]
    return rows, {key: values[places].tolist() for key, values in (found | further).items() if key[1] != "doubt"}


def _ask_for_further(e: Estimate) -> dict[tuple[Any, str], Any]:
    """Return what a summary has beyond the table of groups, and doubts, which must reach 1 for a warning."""
    asked: dict[tuple[Any, str], Any] = {(None, "chi2_per_df"): rounded(e.variance)}
    if e.design.line and e.centred:
        asked[None, "r"] = rounded_root(e.r2)
    for monomial in e.design.layout.extra:
        total = e.sums.totals[()][()][e.design.layout.positions[()][monomial]]
        asked[monomial, "log_weights"] = rounded((total, e.sums.denominator(monomial)))
    gram = e.moments.gram

    def spread(k: int) -> tuple[Any, Any]:
        return (gram[0][0] * gram[k][k] - gram[0][k] ** 2, gram[0][0]) if e.centred else (gram[k][k], 1)

    for k in range(e.centred, e.rank) if e.df_model > 1 else ():
        (above, below), (diagonal, _, denominator) = spread(k), e.solution.inverse.diagonal[k]
        asked[k, "doubt"] = rounded((above * diagonal, below * denominator * NEAR_DEPENDENCE))
    noise = [each for each in StorageNoise(e.design, e.moments).movements() if each[0] == e.rank and e.centred]
    for k, (column, factor, moved) in enumerate(noise, e.rank):
        # A power of two, rounded up, keeps the constant short.
        (above, below), share = spread(column), Fraction(2) ** math.frexp(factor * len(noise))[1]
        energy = share.numerator * e.moments.entry(column, moved, column, moved)
        asked[k, "doubt"] = rounded((energy * below, share.denominator * above))
    return asked


def _statistics(
    record: Record, places: Array, columns: dict[Any, list[Any]], like: dict[str, Any]
) -> dict[str, list[Any]]:
    """Return the statistics that differ from group to group."""
    found = {field: values for (term, field), values in columns.items() if term is None and field in like}
    counts = found["n"] = list(map(int, found["n"]))
    rank = len(like["terms"])
    found["df_resid"] = [n - rank for n in counts]
    if like["df_error"] is not None:
        found["df_error"] = found["df_resid"]
    if left_out := record.sums.left_out:
        own = left_out.cells.places_of(record.sums.extents.cells.take(places))
        reasons = list((left_out.array()[own] * (own >= 0)[:, None]).T)
        found |= {name: np.asarray(values).tolist() for name, values in named_counts(reasons).items()}
    if "r" in found:
        slopes = columns[like["terms"][1]["term"], "estimate"]
        found["r"] = list(map(math.copysign, found["r"], slopes))
    if "chi2_p" in like:
        found["chi2_p"] = list(map(chi_square_tail, found["rss"], found["df_resid"]))
    weights = [values for (_, field), values in columns.items() if field == "log_weights"]
    log_weights = map(sum, zip([0] * len(counts), *weights, strict=True))
    found["loglik"] = list(map(log_likelihood, map(math.log, found["rss"]), counts, log_weights))
    found["aic"] = [2 * (rank + 1) - 2 * loglik for loglik in found["loglik"]]
    found["bic"] = [math.log(n) * (rank + 1) - 2 * loglik for n, loglik in zip(counts, found["loglik"], strict=True)]
    return found
