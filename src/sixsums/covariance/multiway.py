"""Errors clustered several ways, after Cameron, Gelbach and Miller: for two, the meat of A + that of B − that of A:B.

A:B may have a cluster for nearly every row, so the scores are summed in float64, in whitened columns.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations
from operator import add

import numpy as np

from ..design.limits import MOST_CLUSTER_SCORES
from ..design.rows import Rows
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..estimators.rowwise.arithmetic import floats_of_balls
from ..estimators.rowwise.influence import Influence
from ..exact.algebra.blas import single_threaded
from ..exact.algebra.large import precision, product
from ..exact.sums.cells import Labels, WholeNames, cell_codes, united_numbers
from ..exact.sums.plan import Array
from ..moments.moments import Moments
from .base import Inference, Meat, small_sample_factor
from .clustered import Clustered, single_cluster
from .sandwich import ScoreGatherer


@dataclass(frozen=True)
class CellScores:
    """Sums of scores, with a column for each cell of some labels."""

    labels: dict[str, Labels]
    sums: Array

    @property
    def cells(self) -> int:
        return int(self.sums.shape[1])

    def within(self, names: list[str]) -> "CellScores":
        """Return the sums within the cells of these columns."""
        codes, size = cell_codes([self.labels[name] for name in names])
        members = np.full(size, -1)
        members[codes] = np.arange(len(codes))
        used = members >= 0
        sums = np.array([np.bincount(codes, row, size)[used] for row in self.sums])
        return CellScores({name: self.labels[name].take(members[used]) for name in names}, sums)


@dataclass(frozen=True)
class Pile:
    """Scores that may share cells. Summing them only when the pile has grown fourfold takes linear time."""

    parts: tuple[CellScores, ...]
    cells = 0

    def __add__(self, later: "Pile") -> "Pile":
        pile = Pile(self.parts + later.parts)
        first, *others = (part.sums.size for part in pile.parts)
        is_high = sum(others) > min(max(3 * first, 1 << 20), MOST_CLUSTER_SCORES // 2)
        return Pile((pile.summed(),)) if is_high else pile

    def summed(self) -> CellScores:
        labels = {name: _joined([part.labels[name] for part in self.parts]) for name in self.parts[0].labels}
        total = CellScores(labels, np.hstack([part.sums for part in self.parts])).within(list(labels))
        if total.sums.size > MOST_CLUSTER_SCORES:
            raise DataError(
                f"The combined clusters times the coefficients exceed the limit of {MOST_CLUSTER_SCORES:,}."
            )
        return total


def _joined(parts: list[Labels]) -> Labels:
    if len(parts) == 1:
        return parts[0]
    numbers = [part.names.numbers for part in parts if isinstance(part.names, WholeNames)]
    if len(numbers) == len(parts):
        distinct, positions = united_numbers([own[part.codes] for own, part in zip(numbers, parts, strict=True)])
        return Labels(np.concatenate(positions), WholeNames(distinct))
    places: dict[str, int] = {}
    codes = [
        np.array([places.setdefault(name, len(places)) for name in part.names], np.int32)[part.codes] for part in parts
    ]
    return Labels(np.concatenate(codes), list(places))


class MultiwayGatherer(ScoreGatherer):
    def __init__(self, estimate: Estimate, inference: Inference) -> None:
        super().__init__(estimate, inference)
        self._whitening = estimate.whitening()
        self._names = list(dict.fromkeys(name for way in estimate.design.clusterings for name in way))

    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> Pile:
        multipliers = multipliers * influence.counts
        lots = (
            CellScores({name: rows.labels[name].take(part) for name in self._names}, columns * multipliers[part])
            for part, columns in self._whitening.lots(rows)
        )
        return reduce(add, (Pile((lot.within(list(lot.labels)),)) for lot in lots))

    def meat(self, total: Pile) -> Meat:
        e, ways, finest = self.estimate, self.estimate.design.clusterings, total.summed()
        products, counts = np.zeros((e.rank, e.rank)), []
        for chosen in (chosen for size in range(1, len(ways) + 1) for chosen in combinations(ways, size)):
            names = list(dict.fromkeys(name for way in chosen for name in way))
            scores = finest if len(names) == len(finest.labels) else finest.within(names)
            counts.append(scores.cells)
            with single_threaded():
                products -= (-1) ** len(chosen) * scores.sums @ scores.sums.T
        clusters = tuple(counts[: len(ways)])
        if min(clusters) < 2:
            return single_cluster(e.design.spec.cluster[clusters.index(1)])
        factor = Fraction(*small_sample_factor(e, self.inference, min(clusters)))
        moments = self._whitening.unwhitened(products, self.unit * factor)
        values = np.linalg.eigvalsh(products)
        if values[0] >= -1e-12 * values[-1]:
            return Meat(moments, clusters=clusters)
        remark = "The clustered covariance had a negative variance in some direction, which was raised to zero."
        return Meat(moments - self._negative_part(moments), remark, clusters)

    def _negative_part(self, meat: Moments) -> Moments:
        """Return the part of the meat that gives the covariance its negative eigenvalues, as fixest finds it."""
        bread, bits = self.estimate.bread(self._whitening.bits)
        with precision(bits):
            values, vectors = np.linalg.eigh(floats_of_balls(product(product(bread, meat.balls()), bread)))
            directions = product(self.estimate.kept_moments.balls(), vectors)
            return Moments.of_balls(meat.names, product(directions * np.minimum(values, 0), directions.T))


class Multiway(Clustered):
    gatherer = MultiwayGatherer
