"""The summaries of many groups at once, with arrays in place of one fit's numbers."""

from typing import TypeAlias

import numpy as np

from ..covariance.base import Inference, Meat
from ..covariance.classical import Classical
from ..design.design import Design
from ..estimators import estimator_for
from ..exact.algebra.inverse import SMALL
from ..exact.algebra.rounding import rounded
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from .statistics import classical_f, goodness, tested

# Few enough for their integers to stay in the cache.
_GROUPS_AT_ONCE = 2048

Results: TypeAlias = dict[tuple[str | None, str], Array]
"""By term and field, with None in place of a term for the statistics of the whole fit."""


def summarise_groups(design: Design, sums: Sums, inference: Inference) -> tuple[Array, Results]:
    """Return which groups have nothing undefined or doubtful, and the results of those, in the order of the sums."""
    size = len(design.formula.terms) + design.formula.intercept
    if design.categories or size > SMALL or not design.formula.terms or inference.se or design.has_errors_in_x:
        return np.zeros(len(sums.extents), bool), {}
    if design.effects or design.formula.instruments:
        return np.zeros(len(sums.extents), bool), {}
    groups = sums.totals[()].cells
    parts = [
        _summarise_batch(design.stacked(groups[k * _GROUPS_AT_ONCE : (k + 1) * _GROUPS_AT_ONCE]), batch, inference)
        for k, batch in enumerate(sums.stacked(_GROUPS_AT_ONCE))
    ]
    found = {name: np.concatenate([part[name] for _, part in parts]) for name in parts[0][1]}
    return np.concatenate([is_plain for is_plain, _ in parts]), found


def _summarise_batch(design: Design, batch: Sums, inference: Inference) -> tuple[Array, Results]:
    e = estimator_for(design)(design, batch)
    covariance = Classical(e, inference, Meat())
    with np.errstate(all="ignore"):
        is_plain = e.is_clear & (e.df_resid > 0)
        statistics = {"n": e.n.astype(float), **goodness(e)}
        if not design.is_curve:
            statistics["f"], statistics["f_p"] = classical_f(e, inference.absolute_sigma)
        found: Results = {(None, field): values for field, values in statistics.items()}
        for k, (name, error) in enumerate(zip(e.names, covariance.std_errors(), strict=True)):
            estimate = rounded(e.coefficient(k))
            is_plain &= (error > 1e-300) & (np.abs(estimate) > 1e-300)
            row = tested(estimate, error, estimate / error, covariance.df, inference.level)
            found |= {(name, field): values for field, values in row.items()}
    return is_plain & np.isfinite(list(found.values())).all(axis=0), found
