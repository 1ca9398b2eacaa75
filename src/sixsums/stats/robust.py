"""Sandwich errors, (XᵀWX)⁻¹ · meat · (XᵀWX)⁻¹. The meat is summed exactly, so bad scaling costs no digits."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any

import flint
import numpy as np

from ..caching import cached_property
from ..errors import DataError
from ..exact.by_cell import Cell
from ..exact.large import ball_inverse, precision, product
from ..exact.numbers import Numbers
from ..exact.plan import Array
from ..exact.solve import block
from ..exact.summing import sum_columns
from ..exact.sums import Sums
from ..model.layout import Block, Layout
from ..model.limits import MOST_GROUPS
from ..model.polynomial import ONE
from ..model.prepare import Rows
from ..model.products import Products
from ..wording import quoted
from .arithmetic import ball, floats_of_balls
from .estimates import Estimates
from .influence import Residuals
from .rowwise import Covariance


@dataclass(frozen=True)
class Meat:
    """Over the kept columns: entry (i, j) is scale · matrix[i][j] / (divisors[i] · divisors[j])."""

    matrix: list[list[int]]
    divisors: list[int]
    scale: Fraction
    clusters: int | None = None

    def covariance(self, e: Estimates) -> Covariance:
        def balls(accuracy: int) -> tuple[Array, int]:
            inverse, bits = ball_inverse(block(e.design.gram, e.solution.kept), accuracy)
            with precision(bits):
                ratios = [
                    Fraction(e.design.divisors[c], d) for c, d in zip(e.solution.kept, self.divisors, strict=True)
                ]
                half = inverse * np.array([ball(value) for value in ratios], object)
                scale = ball(self.scale * e.design.weight.divisor**2)
                return product(product(half, np.array(self.matrix, object)), half.T) * scale, bits

        return balls

    def std_errors(self, e: Estimates) -> list[float | None]:
        # A variance of exactly zero never reaches a relative accuracy, so the effort is bounded.
        for accuracy in (96, 512):
            covariance, bits = self.covariance(e)(accuracy)
            if all(flint.arb(entry).rel_accuracy_bits() > 48 for entry in covariance.diagonal()):
                break
        with precision(bits):
            errors = [
                flint.arb(entry).nonnegative_part().sqrt() * e.design.divisors[column]
                for entry, column in zip(covariance.diagonal(), e.solution.kept, strict=True)
            ]
            return [0.0 if error != error else error for error in floats_of_balls(errors).tolist()]


@dataclass(frozen=True)
class Scores:
    sums: Sums
    has_full_leverage: bool

    @property
    def cells(self) -> int:
        return self.sums.cells

    def __add__(self, other: "Scores") -> "Scores":
        total = Scores(self.sums + other.sums, self.has_full_leverage or other.has_full_leverage)
        if total.cells > MOST_GROUPS:
            raise DataError(f"--cluster gives more than {MOST_GROUPS:,} clusters, which is the limit.")
        return total


class MeatGatherer:
    """With u = w·e as one more column, the meat is Σ u²xxᵀ, or over clusters Σ (Σ ux)(Σ ux)ᵀ."""

    def __init__(self, e: Estimates, kind: str) -> None:
        self._estimates, self._kind, self._cluster = e, kind, e.model.spec.cluster
        self._residuals = Residuals(e, leverage=kind in ("HC2", "HC3"))

    @cached_property
    def _layout(self) -> Layout:
        # The new column comes first, where the plan shares its products between sums.
        blocks = [
            block._replace(polynomial={tuple(atom + 1 for atom in m): value for m, value in block.polynomial.items()})
            for block in self._estimates.model.layout.blocks[:-1]
        ]
        if self._cluster is None:
            return Layout(blocks, {(0,): Fraction(1)})
        return Layout([*blocks, Block({(0,): Fraction(1)})], ONE, response_only=True)

    def __call__(self, rows: Rows) -> Scores:
        influence, full = self._residuals(rows), False
        scores = influence.weights * influence.scaled_residual
        if self._cluster is not None:
            scores, groups = scores * influence.counts, [rows.labels[self._cluster]]
        else:
            scores, groups = scores**2 * influence.counts, []
            if self._kind in ("HC2", "HC3"):
                full = not influence.complement.all()
                scores = 0 * scores if full else scores / influence.complement ** (int(self._kind[2]) - 1)
        columns = [Numbers(scores), *rows.atoms]
        return Scores(sum_columns(columns, groups, rows.factors, self._layout.monomials, with_extents=False), full)

    def meat(self, scores: Scores) -> Meat | str:
        """Or the reason why there is none."""
        e, residuals = self._estimates, self._residuals
        if not e.rank:
            return "No term was kept, so there are no errors to give."
        if not e.df_resid:
            return f"With no residual degrees of freedom, {self._kind} errors are undefined."
        if scores.has_full_leverage:
            return f"A row has leverage 1, so {self._kind} errors are undefined. HC0 and HC1 are not."
        columns = [e.design.columns[column] for column in e.solution.kept]
        scale = Fraction(4) ** (residuals.forms.linear_exponent + residuals.weight_exponent)
        if self._cluster is None:
            products = Products(self._layout, scores.sums, columns)
            adjustment = Fraction(e.n, e.df_resid) if self._kind == "HC1" else 1
            return Meat(products.gram, products.divisors, scale * adjustment / products.weight.divisor)
        clusters = scores.cells
        if clusters < 2:
            return f"{quoted(self._cluster)} has only one value, so clustered errors are undefined."
        products = Products(self._layout, scores.sums, [*columns, e.design.columns[-1]])
        adjustment = Fraction(clusters, clusters - 1) * (Fraction(e.n - 1, e.df_resid) if self._kind == "HC1" else 1)
        scale *= adjustment / products.divisors[-1] ** 2
        return Meat(_outer_products(products, e.rank), products.divisors[:-1], scale, clusters)


def _outer_products(products: Products, size: int) -> list[list[int]]:
    scores: dict[Cell, dict[int, int]] = {}
    for cluster, column, _, value in products.entries(width=1):
        scores.setdefault(cluster, {})[column] = value
    total: Any = flint.fmpz_mat(size, size)
    remaining = iter(scores.values())
    while some := list(islice(remaining, max(1, (1 << 20) // max(size, 1)))):
        matrix = flint.fmpz_mat(len(some), size)
        for row, score in enumerate(some):
            for column, value in score.items():
                matrix[row, column] = value
        total += matrix.transpose() * matrix
    return [[int(entry) for entry in row] for row in total.tolist()]
