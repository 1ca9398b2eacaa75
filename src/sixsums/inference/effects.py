"""The absorbed effects themselves, and the predictions of a fit that has them."""

import math
from typing import Any

import numpy as np

from ..covariance.classical import Classical
from ..design.rows import Rows
from ..estimators.absorbed.estimate import Absorbed
from ..estimators.rowwise.features import Features
from ..exact.sums.plan import Array
from ..moments.effects.keys import SEPARATOR, in_order
from .estimability import inestimable
from .prediction import NO_EFFECT, Predictor


def estimated_effects(e: Absorbed) -> dict[str, Any]:
    """Return a table of the effects, by column. All but the first have a base level in each connected set."""
    system, is_emptied = e.absorption.system, e.absorption.left_out.is_emptied
    values, names, levels, shown = e.residuals(leverage=False).effects, [], [], []
    for k, (columns, effect, span) in enumerate(zip(e.design.effects, system.sums.effects, system.spans, strict=True)):
        order, spelled = in_order(effect.keys)
        is_kept = ~is_emptied[order + span.start]
        shown.append(order[is_kept] + span.start)
        names += [":".join(columns)] * len(shown[k])
        levels += [name.replace(SEPARATOR, ":") for name, keep in zip(spelled, is_kept, strict=True) if keep]
        if k:
            _move_constants(e, values, k, shown[k])
    return {"effect": names, "level": levels, "estimate": values[np.concatenate(shown)]}


def _move_constants(e: Absorbed, values: Array, effect: int, ordered: Array) -> None:
    """Move a constant from an effect to the first one, in each set of their levels that the rows connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    system, is_emptied = e.absorption.system, e.absorption.left_out.is_emptied
    is_used = ~np.any([is_emptied[own] for own in system.levels], axis=0)
    ends = system.levels[0][is_used], system.levels[effect][is_used]
    count, sets = connected_components(coo_array((np.ones(len(ends[0])), ends), (system.size,) * 2), directed=False)
    found, firsts = np.unique(sets[ordered], return_index=True)
    constants = np.zeros(count)
    constants[found] = values[ordered[firsts]]
    values[system.spans[0]] += constants[sets[system.spans[0]]]
    values[system.spans[effect]] -= constants[sets[system.spans[effect]]]


class EffectsPredictor(Predictor):
    """Only classical errors cover the effects, so only they give intervals."""

    _estimate: Absorbed

    def _prepare(self) -> None:
        e = self._estimate
        self._residuals, self._features = e.residuals(), Features(e, [])
        self.has_errors = isinstance(self.covariance, Classical) and e.has_leverage

    def _is_decided(self, rows: Rows) -> Array:
        # This refuses a level of an ordinary category that the fit has not seen.
        self._features.indices(rows)
        levels, is_known = self._estimate.absorption.levels_of(rows)
        return np.asarray(is_known & self._estimate.absorption.are_connected(levels))

    def fit_and_error(self, rows: Rows) -> tuple[Array, Array]:
        fit = np.where(self._is_decided(rows), self._residuals.fits(rows), np.nan)
        if self._empty_cells:
            fit[inestimable(self._estimate, rows)] = np.nan
        if not self.has_errors:
            return fit, np.full(len(rows), math.nan)
        return fit, self._error_unit * np.sqrt(self._residuals.variances(rows))

    def doubts(self, rows: Rows) -> dict[str, int]:
        return {**super().doubts(rows), NO_EFFECT: int(np.count_nonzero(~self._is_decided(rows)))}
