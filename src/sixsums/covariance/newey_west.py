"""Newey and West's errors, which allow for correlation between rows that lie near each other in the data."""

from fractions import Fraction
from functools import reduce
from operator import add

import numpy as np

from ..design.rows import Rows
from ..estimators.estimate import Estimate
from ..estimators.rowwise.influence import Influence
from ..estimators.rowwise.lagged import Lagged
from ..exact.sums.plan import Array
from ..wording import counted
from .base import Inference, Meat
from .sandwich import Sandwich, ScoreGatherer


class _Gatherer(ScoreGatherer):
    def __init__(self, estimate: Estimate, inference: Inference) -> None:
        super().__init__(estimate, inference)
        self._whitening = estimate.whitening()
        # The rule of Newey and West (1994) for Bartlett's weights. The margin keeps n = 51,200 from rounding down.
        usual = int(4 * (estimate.n / 100) ** (2 / 9) + 1e-9)
        self._lags = usual if inference.lags is None else inference.lags

    def _bartlett_sum(self, scores: Array) -> Array:
        """Return Σ (1 − |j|/(L + 1)) sₜ sₜ₋ⱼᵀ, which is the mean square of the sums of L + 1 neighbours."""
        width = self._lags + 1
        running = np.cumsum(np.pad(scores, ((0, 0), (width, width - 1))), axis=1)
        windows = running[:, width:] - running[:, :-width]
        return np.asarray(windows @ windows.T / width)

    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> Lagged:
        lots = self._whitening.lots(rows)
        return reduce(add, (Lagged.of(z * multipliers[part], self._bartlett_sum, self._lags) for part, z in lots))

    def meat(self, total: Lagged) -> Meat:
        e = self.estimate
        if self._lags >= e.n:
            return Meat(
                remark=f"{counted(self._lags, 'lag')} need more than {counted(e.n, 'row')}, so there are no errors."
            )
        return Meat(self._whitening.unwhitened(total.total, self.unit * Fraction(e.n, e.df_resid)), lags=self._lags)


class NeweyWest(Sandwich):
    gatherer = _Gatherer

    @property
    def description(self) -> str:  # type: ignore[override]
        lags = "" if self.meat.lags is None else f", with {counted(self.meat.lags, 'lag')} in the order of the rows"
        return f"The errors and tests are Newey-West's (HAC){lags}."
