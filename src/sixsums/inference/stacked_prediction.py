"""Predictions for the rows of many groups at once."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np

from ..covariance.base import Inference, Meat
from ..covariance.stacked.meats import as_arrays
from ..design.design import Design
from ..design.rows import Rows
from ..estimators.rowwise.arithmetic import DOUBLE_DOUBLES, FLOATS, Arithmetic
from ..estimators.rowwise.forms import TOLERANCE
from ..estimators.rowwise.stacked_forms import StackedForms, ask_for_forms, in_stretches, is_stackable, stack
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from ..moments.batch_forms import centred_bread
from .distributions import t_quantile
from .prediction import extrapolations, with_intervals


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
        self._forms, self._extents = forms, sums.extents.array()
        self._sigma, self._error_unit, self._quantile = sigma, error_unit, quantile

    def __call__(self, rows: Rows, doubts: Counter[str]) -> tuple[Rows, dict[str, Array], Rows]:
        """Return the rows that it can predict, their columns, and the rest. Extrapolations are added to `doubts`."""
        members = self._forms.members(rows)
        for _, sizes in self._forms.cell_sizes(rows):
            members[sizes == 0] = -1
        fit, quadratic, rest = np.empty(len(rows)), np.empty(len(rows)), np.flatnonzero(members >= 0)
        for arithmetic in (FLOATS, DOUBLE_DOUBLES):
            if len(rest):
                some = rows if len(rest) == len(rows) else rows.take(rest)
                found = in_stretches(some, members[rest], partial(self._attempt, arithmetic))
                fit[rest], quadratic[rest] = found["fit"], found["quadratic"]
                rest = rest[~found["is_sure"]]
        members[rest] = -1
        is_done = members >= 0
        done, members = rows.where(is_done), members[is_done]
        doubts.update(extrapolations(done.design, done, partial(self._extent, members)))
        error = self._error_unit[members] * np.sqrt(quadratic[is_done])
        columns = with_intervals(done, fit[is_done], error, self._sigma[members], self._quantile[members])
        return done, columns, rows.take(np.flatnonzero(~is_done))

    def _extent(self, members: Array, atom: int) -> tuple[Array, Array]:
        return -self._extents[members, 3 * atom], self._extents[members, 3 * atom + 1]

    def _attempt(self, arithmetic: Arithmetic, rows: Rows, members: Array) -> dict[str, Array]:
        deviations = self._forms.deviations(rows, members, arithmetic)
        fit, quadratic = (form(deviations, members, arithmetic) for form in (self._forms.linear, self._forms.quadratic))
        fitted, is_sure = self._forms.fitted(rows, members, fit)
        is_sure &= quadratic.is_within(TOLERANCE) | np.isnan(self._quantile[members])
        return {"fit": fitted, "quadratic": quadratic.size, "is_sure": is_sure}
