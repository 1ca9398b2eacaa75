"""Predictions for the rows of many groups at once."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np

from ..covariance.base import Inference, Meat
from ..covariance.stacked.meats import as_arrays
from ..design.columns import Columns
from ..design.design import Design
from ..design.rows import Rows
from ..estimators.rowwise.arithmetic import Arithmetic
from ..estimators.rowwise.forms import TOLERANCE
from ..estimators.rowwise.stacked_forms import StackedForms, ask_for_forms, is_stackable, served, stack
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from ..moments.batch_forms import centred_bread
from .distributions import t_quantile
from .prediction import COLUMNS, DROPPED_TERM, extrapolations, with_intervals

_BEYOND = "beyond "
"""Marks the column that says which rows lie outside the fitted range of a predictor."""


def stacked_predictor(
    design: Design, sums: Sums, inference: Inference, meats: Mapping[Cell, Meat]
) -> "StackedPredictor | None":
    """Return what predicts for many groups at once, or None if they must go one by one."""
    if not is_stackable(design, sums):
        return None
    robust = as_arrays(design, sums, inference, meats) if meats else None
    if robust:
        forms = stack(design, sums, lambda e, own: ask_for_forms(e, robust.sandwich(e, own).centred()), robust.totals)
    else:
        forms = stack(design, sums, lambda e: ask_for_forms(e, centred_bread(e)))
    if forms is None:
        return None
    forms.is_stacked &= ~forms.may_lack_cells
    df = np.where(forms.n > forms.rank, forms.n - forms.rank, np.nan)
    sigma = np.ones(len(df)) if inference.absolute_sigma else np.sqrt(forms.rss[0] / df)
    if robust:
        forms.is_stacked &= robust.is_held
        return StackedPredictor(forms, sums, sigma, np.ones(len(df)), t_quantile(inference.level, robust.df(df)))
    if inference.se or inference.absolute_sigma:
        # A merge has no robust errors, and errors that are known outright make t a normal deviate.
        df[:] = math.nan if inference.se else math.inf
    return StackedPredictor(forms, sums, sigma, sigma, t_quantile(inference.level, df))


class StackedPredictor:
    def __init__(self, forms: StackedForms, sums: Sums, sigma: Array, error_unit: Array, quantile: Array) -> None:
        """The arrays have an entry for each group, and are as in `Predictor`."""
        self._forms, self._extents = forms, sums.extents.array().T.copy()
        self._sigma, self._error_unit, self._quantile = sigma, error_unit, quantile
        # With categories, a group that drops a term is not stacked.
        self._is_narrowed = forms.rank < (0 if forms.design.categories else len(Columns(forms.design, sums).names))

    def __call__(self, rows: Rows, doubts: Counter[str]) -> tuple[Rows, dict[str, Array], Rows]:
        """Return the rows that it can predict, their columns, and the rest. Extrapolations are added to `doubts`."""
        members = self._forms.members(rows)
        for _, sizes in self._forms.cell_sizes(rows):
            members[sizes == 0] = -1
        done, columns, rest = served(rows, members, self._attempt)
        for name in [name for name in columns if name not in COLUMNS]:
            doubts[name.removeprefix(_BEYOND)] += int(np.count_nonzero(columns.pop(name)))
        if self._is_narrowed.any() and len(done):
            doubts[DROPPED_TERM] += int(np.count_nonzero(self._is_narrowed[self._forms.members(done)]))
        return done, columns, rest

    def _extent(self, members: Array, atom: int) -> tuple[Array, Array]:
        return -self._extents[3 * atom].take(members), self._extents[3 * atom + 1].take(members)

    def _attempt(self, rows: Rows, members: Array, arithmetic: Arithmetic) -> dict[str, Array]:
        forms, quantile = self._forms, self._quantile.take(members)
        deviations = forms.deviations(rows, members, arithmetic)
        fit, is_sure = forms.fitted(rows, members, forms.linear(deviations, members, arithmetic))
        quadratic = forms.quadratic(deviations, members, arithmetic)
        unit = self._error_unit.take(members)
        # A robust error is zero at a row of leverage 1. There it is enough that the interval's ends are right.
        is_slight = quantile * unit * np.sqrt(quadratic.size + quadratic.error) <= TOLERANCE * np.abs(fit)
        beyond = extrapolations(rows.design, rows, partial(self._extent, members))
        return {
            **with_intervals(rows, fit, unit * np.sqrt(quadratic.size), self._sigma.take(members), quantile),
            **{_BEYOND + name: is_beyond for name, is_beyond in beyond.items()},
            "is_sure": is_sure & (quadratic.is_within(TOLERANCE) | is_slight | np.isnan(quantile)),
        }
