"""Many small fits at once: the same exact formulas, on arrays with an entry for each group."""

from typing import TypeAlias

import numpy as np

from ..exact.by_cell import ByCell
from ..exact.inverse import SMALL, SmallInverse, adjugate
from ..exact.plan import Array
from ..exact.rounding import ratios, roots
from ..exact.solve import Solution
from ..exact.sums import Sums
from ..model.design import Design
from ..model.model import Model
from ..model.noise import StorageNoise
from .distributions import f_tail, t_quantile, two_sided_p
from .estimates import Formulas, observations
from .report import Inference

# Few enough for their integers to stay in the cache.
_GROUPS_AT_ONCE = 2048

Results: TypeAlias = dict[tuple[str | None, str], Array]
"""By term and field, with None in place of a term for the statistics of the whole fit."""


def solve_many(model: Model, sums: Sums, inference: Inference) -> tuple[Array, Results]:
    """In the order of the sums: which groups are ordinary, and their results.

    A group with anything undefined or doubtful is not ordinary.
    """
    size = len(model.formula.terms) + model.formula.intercept
    if model.categories or size > SMALL or not model.formula.terms:
        return np.zeros(len(sums.extents), bool), {}
    by_cell = sums.totals[()]
    table = np.array(by_cell.flat, object).reshape(len(by_cell), -1)
    widest = ByCell([()], [max(sums.extents.column(k)) for k in range(sums.extents.width)])
    parts = []
    for start in range(0, len(table), _GROUPS_AT_ONCE):
        totals = ByCell([()], list(table[start : start + _GROUPS_AT_ONCE].T))
        parts.append(_solve_stacked(model, Sums(sums.monomials, sums.denominators, {(): totals}, widest), inference))
    found = {name: np.concatenate([part[name] for _, part in parts]) for name in parts[0][1]}
    return np.concatenate([ordinary for ordinary, _ in parts]), found


def _solve_stacked(model: Model, stacked: Sums, inference: Inference) -> tuple[Array, Results]:
    design = Design(model, stacked)
    size = len(design.names)
    matrix, determinant = adjugate([row[:size] for row in design.gram[:size]])
    inverse, kept = SmallInverse(matrix, determinant), list(range(size))
    solution = Solution(design.gram, kept, inverse, {})
    e = Formulas(design, solution, observations(model, stacked), inference.absolute_sigma)

    df = e.df_resid.astype(float)
    with np.errstate(all="ignore"):
        # The noisiest group's noise bounds every group's risk of a dependent column.
        shares = StorageNoise(design, stacked.extents.flat[2::3]).shares
        noisy = (k for k in kept if np.any(shares[k]))
        risk = sum(shares[k] * ratios(design.gram[k][k] * matrix[k][k], determinant) for k in noisy)
        f = ratios(*e.f)
        values = {"n": df + size, "rss": ratios(*e.rss), "sigma": roots(*e.variance), "r2": ratios(*e.r2)}
        values |= {"adj_r2": ratios(*e.adj_r2), "f": f, "f_p": f_tail(f, e.df_model, df)}
        found: Results = {(None, field): column for field, column in values.items()}
        ordinary = (risk < 0.5) & (df > 0)
        error_df = np.full(len(df), np.inf) if inference.absolute_sigma else df
        distinct, position = np.unique(error_df, return_inverse=True)
        quantile = np.array([t_quantile(inference.level, each) for each in distinct.tolist()])[position]
        denominator = determinant * e.error_scale[1]
        for k, name in enumerate(design.names):
            estimate, error = ratios(*e.coefficient(k)), roots(matrix[k][k] * e.variance_factor(k)[0], denominator)
            t = estimate / error
            ordinary &= (error > 1e-300) & (np.abs(estimate) > 1e-300)
            values = {"estimate": estimate, "std_error": error, "t": t, "p": two_sided_p(t, error_df)}
            values |= {"ci_low": estimate - quantile * error, "ci_high": estimate + quantile * error}
            found |= {(name, field): column for field, column in values.items()}
    return ordinary & np.isfinite(list(found.values())).all(axis=0), found
