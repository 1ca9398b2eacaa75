"""Errors clustered one way, whose meat is Σ (Σ ux)(Σ ux)ᵀ over the clusters. The sums within them are exact."""

from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from ..caching import cached_property
from ..design.layout import Block, Layout
from ..design.limits import MOST_CLUSTERS
from ..design.polynomial import ONE
from ..design.rows import Rows
from ..errors import DataError
from ..estimators.estimate import Estimate
from ..estimators.rowwise.influence import Influence
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..exact.sums.summing import sum_columns
from ..exact.sums.sums import Sums
from ..moments.products import Products
from ..wording import counted, listed, quoted
from .base import Inference, Meat, score_blocks, small_sample_factor
from .sandwich import Sandwich, ScoreGatherer

FEW_CLUSTERS = 50
TOO_FEW_CLUSTERS = (
    f"With fewer than about {FEW_CLUSTERS}, clustered errors tend to be too small, and tests reject too often."
)


@dataclass(frozen=True)
class _Scores:
    sums: Sums

    @property
    def cells(self) -> int:
        return self.sums.cells

    def __add__(self, other: "_Scores") -> "_Scores":
        total = _Scores(self.sums + other.sums)
        if total.cells > MOST_CLUSTERS:
            raise DataError(f"--cluster gives more than {MOST_CLUSTERS:,} clusters, which is the limit.")
        return total


def single_cluster(name: str) -> Meat:
    return Meat(remark=f"{quoted(name)} has only one value, so clustered errors are undefined.")


class _Gatherer(ScoreGatherer):
    @cached_property
    def _layout(self) -> Layout:
        return Layout([*score_blocks(self.estimate.design), Block({(0,): Fraction(1)})], ONE, response_only=True)

    def gathered(self, rows: Rows, multipliers: Array, influence: Influence) -> _Scores:
        columns = [Numbers(multipliers * influence.counts), *rows.atoms]
        clusters = [rows.labels[name] for name in self.estimate.design.clusterings[0]]
        return _Scores(sum_columns(columns, clusters, rows.factors, self._layout.monomials, with_extents=False))

    def meat(self, total: _Scores) -> Meat:
        e = self.estimate
        if total.cells < 2:
            return single_cluster(e.design.spec.cluster[0])
        columns, names = [e.columns.items[column] for column in (*e.kept, -1)], (*e.kept_moments.names, "")
        factor = self.unit * Fraction(*small_sample_factor(e, self.inference, total.cells))
        moments = Products(self._layout, total.sums, columns, names).outer_products(
            len(e.design.clusterings[0]), factor
        )
        return Meat(moments, clusters=(total.cells,))


class Clustered(Sandwich):
    gatherer: ClassVar[type[ScoreGatherer]] = _Gatherer

    def __init__(self, estimate: Estimate, inference: Inference, meat: Meat) -> None:
        super().__init__(estimate, inference, meat)
        self.df = min(meat.clusters, default=1) - 1
        ways = [
            f"{name} ({counted(n, 'cluster')})"
            for name, n in zip(estimate.design.spec.cluster, meat.clusters, strict=False)
        ]
        if ways:
            freedom = f"{counted(self.df, 'degree')} of freedom"
            self.description = f"The errors and tests are clustered by {listed(ways)}, as {inference.se} on {freedom}."

    @property
    def warnings(self) -> list[str]:
        if not self.is_defined or self.df + 1 >= FEW_CLUSTERS:
            return super().warnings
        return [*super().warnings, f"There are only {self.df + 1} clusters. {TOO_FEW_CLUSTERS}"]
