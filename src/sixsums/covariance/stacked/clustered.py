"""Errors clustered one way within many groups. The kernel sums the scores within each cluster."""

from typing import Any

import numpy as np

from ...design.rows import Rows
from ...estimators.estimate import Estimate
from ...estimators.rowwise.arithmetic import DOUBLE_DOUBLES, DoubleDouble
from ...exact.sums.numbers import Numbers
from ...exact.sums.plan import Array
from ...exact.sums.summing import sum_columns
from ...exact.sums.sums import Sums
from ...moments.moments import Moments, Ratio
from ..base import Meat, small_sample_factor
from ..clustered import single_cluster
from .meats import StackedMeats
from .vectors import VectorGatherer, VectorMeats, outer_products

_CLUSTERS_AT_ONCE = 12_000


class _Meats(VectorMeats):
    def factor(self, e: Estimate, vectors: Any) -> Ratio:
        return small_sample_factor(e, self.inference, clusters=vectors)

    def described(self, e: Estimate, place: int, moments: Moments | None) -> Meat:
        assert self.clusters is not None
        if moments is None:
            return single_cluster(self.design.spec.cluster[0])
        return Meat(moments, clusters=(int(self.clusters[place]),))


class Gatherer(VectorGatherer):
    # One for each digit of a sum within the range of float64.
    additions = 64

    def gathered(self, rows: Rows, members: Array, columns: dict[str, Array]) -> Sums:
        labels = [*rows.groups, *(rows.labels[name] for name in self.design.clusterings[0])]
        parts = [Numbers(column) for part in columns["scores"] for column in part]
        return sum_columns(parts, labels, [], {(): ((), *((k,) for k in range(len(parts))))}, with_extents=False)

    def meats(self, total: Sums) -> StackedMeats:
        groups, clusters, size = self.sums.totals[()].cells, total.totals[()], len(self.forms.columns)
        owners, digits, vectors = clusters.cells.first(len(groups.levels)), clusters.digits(), []
        for start in range(0, len(clusters), _CLUSTERS_AT_ONCE):
            own = digits[start : start + _CLUSTERS_AT_ONCE]
            parts = [_double_doubles(own[:, 1 + k], unit) for k, unit in enumerate(total.denominators)]
            sums = DOUBLE_DOUBLES.stack([parts[k] + parts[size + k] for k in range(size)])
            vectors.append([sums.high, sums.low])
        totals = outer_products(list(owners.levels), np.concatenate(vectors, axis=2))
        counts = np.bincount(groups.places_of(owners), minlength=len(groups))
        return _Meats(self.design, self.sums, self.inference, totals, counts > 1, counts, columns=self.forms.columns)


def _double_doubles(digits: Array, denominator: int) -> DoubleDouble:
    """Return long integers over a power of two. From the top down, the digits of a negative number cancel exactly."""
    exponents = 32 * np.arange(digits.shape[1]) + 1 - denominator.bit_length()
    total = DoubleDouble(np.ldexp(digits[:, -1].view(np.int32).astype(float), exponents[-1]), 0.0)
    for place in reversed(range(digits.shape[1] - 1)):
        total = total + DoubleDouble(np.ldexp(digits[:, place].astype(float), exponents[place]), 0.0)
    return total
