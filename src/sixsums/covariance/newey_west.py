"""Newey and West's errors, which allow for correlation between rows that lie near each other in the data."""

from fractions import Fraction
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from ..design.rows import Rows
from ..estimators.estimate import Estimate
from ..estimators.rowwise.influence import Influence
from ..estimators.rowwise.lagged import Lagged
from ..exact.sums.plan import Array
from ..wording import counted
from .base import Inference, Meat, small_sample_factor
from .sandwich import Sandwich, ScoreGatherer


def lags_for(inference: Inference, n: Any) -> Any:
    """Return the lags that were asked for, or else those of the rule of Newey and West (1994) for n rows."""
    # The margin keeps n = 51,200 from rounding down.
    usual = 4 * (n / 100) ** (2 / 9) + 1e-9
    return np.asarray(usual if inference.lags is None else np.full_like(usual, inference.lags)).astype(np.int64)


def too_many_lags(lags: int, e: Estimate) -> Meat:
    return Meat(remark=f"{counted(lags, 'lag')} need more than {counted(e.n, 'row')}, so there are no errors.")


def _bartlett_sum(lags: int, scores: Array) -> Array:
    """Return Σ (1 − |j|/(L + 1)) sₜ sₜ₋ⱼᵀ, which is the mean square of the sums of L + 1 neighbours."""
    width = lags + 1
    running = np.cumsum(np.pad(scores, ((0, 0), (width, width - 1))), axis=1)
    windows = running[:, width:] - running[:, :-width]
    return np.asarray(windows @ windows.T / width)


class _Gatherer(ScoreGatherer):
    def __init__(self, estimate: Estimate, inference: Inference) -> None:
        super().__init__(estimate, inference)
        self._whitening = estimate.whitening()
        self._lags = int(lags_for(inference, estimate.n))

    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> Lagged:
        lots, summed = self._whitening.lots(rows), partial(_bartlett_sum, self._lags)
        return reduce(add, (Lagged.of(z * multipliers[part], summed, self._lags) for part, z in lots))

    def meat(self, total: Lagged) -> Meat:
        e = self.estimate
        if self._lags >= e.n:
            return too_many_lags(self._lags, e)
        factor = Fraction(*small_sample_factor(e, self.inference))
        return Meat(self._whitening.unwhitened(total.total, self.unit * factor), lags=self._lags)


class NeweyWest(Sandwich):
    gatherer = _Gatherer

    @property
    def description(self) -> str:  # type: ignore[override]
        lags = "" if self.meat.lags is None else f", with {counted(self.meat.lags, 'lag')} in the order of the rows"
        return f"The errors and tests are Newey-West's (HAC){lags}."
