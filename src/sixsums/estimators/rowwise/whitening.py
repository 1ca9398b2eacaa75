"""The kept columns turned into uncorrelated ones of size 1, whose products float64 can sum without losing digits."""

from collections.abc import Iterator
from contextlib import nullcontext
from fractions import Fraction

import flint
import numpy as np

from ...design.rows import Rows
from ...exact.algebra.blas import single_threaded
from ...exact.algebra.large import precision, product
from ...exact.sums.plan import Array
from ...moments.moments import Moments
from ..estimate import Estimate
from .arithmetic import BALLS, DOUBLE_DOUBLES, FLOATS, ball, floats_of_balls
from .features import Features, binary_exponent
from .forms import TOLERANCE, linear_form

_middles = np.frompyfunc(lambda value: flint.arb(value).mid(), 1, 1)


class Whitening:
    """Z = X T, with ZᵀWZ / Σw = 1."""

    cells_at_once = 1 << 19

    def __init__(self, e: Estimate) -> None:
        self._names = e.kept_moments.names
        self.bits, total = 3 * e.bread(64)[1], e.moments.total_weight
        sizes = (binary_exponent(e.moments.product(column, column) / total) for column in e.kept)
        with precision(self.bits), single_threaded():
            self._gram = e.kept_moments.times(1 / total).balls()
            self._turn = np.diag(np.array([flint.arb(2) ** -size for size in sizes], object))
            # Each round takes a factor of up to 1e15 off the condition number.
            while True:
                values, vectors = np.linalg.eigh(
                    floats_of_balls(product(self._turn.T, product(self._gram, self._turn)))
                )
                step = vectors / np.sqrt(np.maximum(values, 1e-15 * values[-1]))
                self._turn = _middles(product(self._turn, step))
                if values[0] > values[-1] / 100:
                    break
        self._prepare(e)

    def _score_features(self, e: Estimate) -> Features:
        return Features(e, e.kept)

    def _prepare(self, e: Estimate) -> None:
        """Get ready to turn the columns of any rows."""
        self._features = self._score_features(e)
        with precision(self.bits):
            of_features = np.full((e.rank, self._features.count), flint.arb(0), object)
            for feature, k, value in self._features.entries:
                of_features[:, feature] += self._turn[k] * ball(value)
            self._matrices = {each: each.of_balls(of_features) for each in (FLOATS, DOUBLE_DOUBLES, BALLS)}
        self._reach = np.abs(self._matrices[FLOATS]).max() * len(self._features.slots)

    def lots(self, rows: Rows) -> Iterator[tuple[slice, Array]]:
        """Yield Zᵀ for a stretch of the rows at a time, in the cheapest arithmetic that is good enough."""
        step = max(self.cells_at_once // len(self._names), 256)
        for start in range(0, len(rows), step):
            yield slice(start, start + step), self._of(rows.stretch(start, start + step))

    def _of(self, rows: Rows) -> Array:
        features = self._features
        for arithmetic, matrix in self._matrices.items():
            slips = features.amplification(rows, arithmetic).max() + len(features.slots)
            if arithmetic is BALLS or arithmetic.epsilon * slips * self._reach < TOLERANCE:
                with (
                    np.errstate(all="ignore"),
                    single_threaded(),
                    precision(self.bits) if arithmetic is BALLS else nullcontext(),
                ):
                    values = features.values(features.atoms(rows, arithmetic), len(rows), arithmetic)
                    found = arithmetic.to_floats(linear_form(matrix, values, features.dense, features.indices(rows)))
                if np.isfinite(found).all():
                    break
        return found

    def unwhitened(self, products: Array, factor: Fraction) -> Moments:
        """Return the moments of the kept columns, times a factor, from the same products of the whitened ones."""
        # Turning back would magnify any rounding that differs across the diagonal.
        products = (products + products.T) / 2
        with precision(self.bits):
            back = product(self._gram, self._turn)
            return Moments.of_balls(self._names, product(product(back, products), back.T) * ball(factor))
