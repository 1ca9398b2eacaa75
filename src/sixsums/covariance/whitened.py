"""White's errors where the scores are no products of the data's columns, and are summed in whitened ones."""

from fractions import Fraction

import numpy as np

from ..design.limits import MOST_FOR_LEVERAGE
from ..design.rows import Rows
from ..errors import ModelError
from ..estimators.estimate import Estimate
from ..estimators.rowwise.influence import Influence
from ..exact.algebra.blas import single_threaded
from ..exact.sums.plan import Array
from .base import Inference, Meat, small_sample_factor
from .heteroscedastic import Heteroscedastic, Squares, full_leverage, squared_multipliers
from .sandwich import ScoreGatherer


class _Gatherer(ScoreGatherer):
    def __init__(self, estimate: Estimate, inference: Inference) -> None:
        if inference.needs_leverage and not estimate.has_leverage:
            raise ModelError(
                f"{inference.se} errors need each row's leverage, which takes a fit without instruments, and at most "
                f"{MOST_FOR_LEVERAGE:,} levels in the absorbed effects other than the largest. "
                "Use --se HC1, or --cluster."
            )
        super().__init__(estimate, inference)
        self._whitening = estimate.whitening()

    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> Squares:
        squares, is_full = squared_multipliers(multipliers, influence, self.inference)
        products = np.zeros((self.estimate.rank, self.estimate.rank))
        for part, columns in self._whitening.lots(rows):
            with single_threaded():
                products += columns * squares[part] @ columns.T
        return Squares(products, bool(is_full.any()))

    def meat(self, total: Squares) -> Meat:
        if total.has_full_leverage:
            return full_leverage(self.inference)
        factor = Fraction(*small_sample_factor(self.estimate, self.inference))
        return Meat(self._whitening.unwhitened(total.sums, self.unit * factor))


class WhitenedRobust(Heteroscedastic):
    gatherer = _Gatherer
