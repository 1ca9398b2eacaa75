"""The summaries of many fits at once, with arrays in place of one fit's numbers."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ..covariance.base import Inference, Meat
from ..covariance.classical import Classical
from ..design.design import Design
from ..estimators.batch_groups import solve_groups
from ..estimators.estimate import Estimate
from ..exact.algebra.rounding import rounded
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from .distributions import f_tail
from .statistics import goodness, rounded_f, tested

Results: TypeAlias = dict[tuple[str | None, str], Any]
"""By term and field, with None in place of a term for the statistics of the whole fit."""


def summarise_groups(
    design: Design,
    sums: Sums,
    inference: Inference,
    meats: Mapping[Cell, Meat],
    threads: int | None = None,
    places: Array | None = None,
) -> tuple[Array, Results]:
    """Return which groups have nothing dropped or doubtful, and the results of those, in the order of the sums.

    Given the `places` of some groups without factors, it solves those alone, and drops what depends exactly.
    """
    if inference.se:
        from .stacked_errors import summarise_robustly

        is_solved, results = summarise_robustly(design, sums, inference, meats, threads, places)
    else:
        ask, finish = partial(ask_for_summary, inference=inference), partial(with_tests, design, inference=inference)
        some = sums if places is None else sums.of_groups(places)
        is_solved, results = solve_groups(
            design, some, ask, finish=finish, drops_columns=places is not None, threads=threads
        )
    if (None, "f") not in results:
        results[None, "f"], results[None, "f_p"] = np.full((2, len(is_solved)), np.nan)
    return is_solved, results


def ask_for_coefficients(e: Estimate) -> Results:
    return {(e.names[column], "estimate"): rounded(e.coefficient(k)) for k, column in enumerate(e.kept)}


def ask_for_summary(e: Estimate, inference: Inference) -> Results:
    """Return the values of a summary that are rounded once, with classical errors."""
    statistics = {"n": rounded((e.n, 1)), **goodness(e)}
    if e.df_model and not e.design.is_curve:
        statistics["f"] = rounded_f(e, inference.absolute_sigma)
    errors = zip(e.kept, Classical(e, inference, Meat()).std_errors(), strict=True)
    found: Results = {(None, field): value for field, value in statistics.items()}
    return found | ask_for_coefficients(e) | {(e.names[column], "std_error"): error for column, error in errors}


def ranks_of(found: Mapping[tuple[str | None, str], Array]) -> Any:
    return sum(~np.isnan(values) for (_, field), values in found.items() if field == "estimate")


def with_tests(
    design: Design, found: Mapping[tuple[str | None, str], Array], inference: Inference, df: Any = None
) -> Results:
    """Return the answers to `ask_for_summary` with their tests and intervals, and NaN for what is undefined.

    `df` replaces the degrees of freedom of classical errors.
    """
    names, rank = [name for name, field in found if field == "estimate"], ranks_of(found)
    if df is None:
        df = math.inf if inference.absolute_sigma else found[None, "n"] - rank
    results: Results = {key: values for key, values in found.items() if key[0] is None}
    with np.errstate(all="ignore"):
        if (None, "f") in found:
            results[None, "f_p"] = _overall_p(found, rank - design.formula.intercept, df)
        for name in names:
            estimate, error = found[name, "estimate"], found[name, "std_error"]
            row = tested(estimate, error, estimate / error, df, inference.level)
            results.update(((name, field), values) for field, values in _defined(row))
    return results


def _overall_p(found: Mapping[tuple[str | None, str], Array], df_model: Any, df: Any) -> Array:
    # A perfect fit has no F, though its p-value is zero.
    is_perfect = (
        np.isnan(found[None, "f"]) & (found[None, "rss"] == 0) & (found[None, "r2"] == 1) & (df > 0) & (df_model > 0)
    )
    return np.where(is_perfect, 0.0, f_tail(found[None, "f"], df_model, df))


def _defined(row: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    for field, values in row.items():
        yield field, np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values
