"""Marginal means, and their differences with Tukey's adjustment."""

import math
from collections.abc import Mapping
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import flint
import numpy as np

from ..caching import cached_property
from ..covariance.base import Covariance
from ..covariance.sandwich import NEGLIGIBLE
from ..design.design import Design
from ..design.expression import Name
from ..errors import ModelError
from ..estimators.rowwise.arithmetic import ball, floats_of_balls
from ..exact.algebra import large
from ..exact.algebra.inverse import dot
from ..exact.algebra.large import precision
from ..exact.algebra.rounding import nearest
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from ..report.answers import Estimated
from ..wording import listed, short_date, short_number
from .cells import averaged_columns, cell_name, empty_cells, equal_shares
from .distributions import defined
from .estimability import shortfalls
from .held_values import Held, values_at
from .statistics import tested
from .wanted_means import Wanted

MOST_MEANS, MOST_PAIRS = 1_000, 5_000


class MarginalMeans:
    """The fit in each wanted cell, averaged evenly over the other categories, with the numeric columns held."""

    def __init__(self, covariance: Covariance, wanted: Wanted, usual: Held) -> None:
        e = covariance.estimate
        self.covariance, self.wanted = covariance, wanted
        self._held = {**usual, **{name: (value,) for name, value in wanted.held.items()}}
        self._factors = wanted.compared + wanted.within
        levels = [e.columns.levels[factor] for factor in self._factors]
        if (count := math.prod(map(len, levels))) > MOST_MEANS:
            raise ModelError(f"That would be {count:,} means, and the limit is {MOST_MEANS:,}.")
        self.cells = [cell[::-1] for cell in product(*levels[::-1])]
        """The first category varies fastest."""
        (sizes, offset), evenly, self._rows = values_at(e.design, self._held), equal_shares(e), []
        for cell in self.cells:
            chosen = {factor: {level: Fraction(1)} for factor, level in zip(self._factors, cell, strict=True)}
            values = averaged_columns(e, [chosen.get(factor, shares) for factor, shares in enumerate(evenly)])
            self._rows.append([value * sizes[item.block] for value, item in zip(values, e.columns.items, strict=False)])
        self._estimates = [offset + Fraction(dot(row, [value or 0 for value in e.exact])) for row in self._rows]
        self._shortfalls = [shortfalls(e, row) for row in self._rows]

    @cached_property
    def _spreads(self) -> tuple[Array, Array, int]:
        """Balls for the covariance of the means, and for the classical one; and their precision."""
        covariance, e = self.covariance, self.covariance.estimate
        (shape, bits), (bread, _) = covariance.shape(256), e.bread(256)
        with precision(bits):
            rows = np.array([[ball(row[column]) for column in e.kept] for row in self._rows], object)
            own, usual = (large.product(large.product(rows, matrix), rows.T) for matrix in (shape, bread))
            return own * ball(Fraction(*covariance.scale)), usual * ball(Fraction(*covariance.row_variance)), bits

    def _error(self, i: int, j: int | None) -> float:
        """Return the standard error of a mean, or of its difference from another; NaN if there is none."""
        if not self.covariance.is_defined:
            return math.nan
        *matrices, bits = self._spreads
        with precision(bits):
            variances = (m[i, i] if j is None else m[i, i] + m[j, j] - 2 * m[i, j] for m in matrices)
            error, usual = floats_of_balls([flint.arb(variance).nonnegative_part().sqrt() for variance in variances])
        return math.nan if error < NEGLIGIBLE * usual else float(error)

    def _tested(self, i: int, j: int | None = None) -> dict[str, Any]:
        estimate, error = nearest(self._estimates[i] - (0 if j is None else self._estimates[j])), self._error(i, j)
        with np.errstate(all="ignore"):
            t = float(np.float64(estimate) / error)
        return tested(estimate, error, t, self.covariance.df, self.covariance.inference.level)

    def _name(self, cell: Cell) -> str:
        return cell_name(self.covariance.estimate.design, self._factors[: len(cell)], cell)

    def means(self) -> list[Estimated]:
        return [
            _estimated(self._name(cell), {} if any(self._shortfalls[i]) else self._tested(i))
            for i, cell in enumerate(self.cells)
        ]

    def pairs(self) -> list[Estimated]:
        """Return the differences A − B, A − C, B − C, adjusted within each cell of the categories after the |."""
        e, width = self.covariance.estimate, len(self.wanted.compared)
        size = math.prod(len(e.columns.levels[factor]) for factor in self.wanted.compared)
        if size < 2:
            raise ModelError(f"{self._name(self.cells[0][:width])} is the only level, so there are no pairs.")
        if (count := len(self.cells) * (size - 1) // 2) > MOST_PAIRS:
            raise ModelError(f"That would be {count:,} pairs, and the limit is {MOST_PAIRS:,}.")
        rows = []
        for start in range(0, len(self.cells), size):
            pairs = list(combinations(range(start, start + size), 2))
            estimable = {(i, j) for i, j in pairs if self._shortfalls[i] == self._shortfalls[j]}
            family = len({mean for pair in estimable for mean in pair})
            within = cell_name(e.design, self.wanted.within, self.cells[start][width:])
            for i, j in pairs:
                name = f"{self._name(self.cells[i][:width])} - {self._name(self.cells[j][:width])}"
                row = self._adjusted(self._tested(i, j), family) if (i, j) in estimable else {}
                rows.append(_estimated(f"{name} | {within}" if within else name, row))
        return rows

    def _adjusted(self, row: dict[str, Any], family: int) -> dict[str, Any]:
        from .tukey import tukey_p, tukey_quantile

        if math.isnan(row["t"]):
            return row
        df = float(self.covariance.df)
        reach = tukey_quantile(self.covariance.inference.level, family, df) * row["std_error"]
        ends = {"ci_low": row["estimate"] - reach, "ci_high": row["estimate"] + reach}
        return row | ends | {"p": tukey_p(row["t"], family, df)}

    @property
    def notes(self) -> list[str]:
        """What the means are averaged over and held at, and why any is undefined."""
        e, design, notes = self.covariance.estimate, self.covariance.estimate.design, []
        names = listed([design.categories[factor].column for factor in self.wanted.compared])
        others = [factor for factor in range(len(design.categories)) if factor not in self._factors]
        over = [design.categories[factor].column for factor in others]
        over += [name for name, values in self._held.items() if len(values) > 1]
        if over:
            notes.append(f"The means of {names} give equal weight to each level of {listed(over)}.")
        crossed = (set(block.factors) for block in design.layout.blocks)
        if any(factors & set(others) and factors & set(self.wanted.compared) for factors in crossed):
            notes.append(f"The model lets the effect of {names} vary with another category, which these means hide.")
        if at := [_stated(design, name, nearest(values[0])) for name, values in self._held.items() if len(values) == 1]:
            notes.append(f"The means of {names} are at {listed(at)}.")
        if not isinstance(design.formula.response, Name):
            notes.append(f"The means are of {design.formula.response}.")
        if any(map(any, self._shortfalls)):
            empty = empty_cells(e)
            cause = f"no row has {listed(empty, 3, 'or')}" if empty else "they depend on a term that was dropped"
            notes.append(f"Some means of {names} cannot be estimated: {cause}.")
        return notes


def _stated(design: Design, name: str, value: float) -> str:
    return f"{name} = {short_date(value) if design.is_date(Name(name)) else short_number(value)}"


def _estimated(name: str, row: Mapping[str, Any]) -> Estimated:
    return Estimated(name, **{key: defined(value) for key, value in row.items()})
