"""Fitted values and xᵀMx for the rows of many groups at once. Each row gathers its group's constants from arrays.

Every value comes with a bound on its error, so that the caller can hand a row that misses its tolerance to `RowForms`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...caching import cached_property
from ...design.columns import Columns, DesignColumn
from ...design.design import Design
from ...design.polynomial import Polynomial
from ...design.rows import Rows
from ...exact.algebra.rounding import enclosed, nearest, rounded
from ...exact.sums.plan import Array
from ...exact.sums.sums import Factors, Sums
from ...moments.batch_forms import mean, total_weight
from ...moments.moments import Ratio
from ..batch import BatchEstimate
from ..batch_groups import solve_groups
from ..batch_solver import Ask, Solved
from ..estimate import Estimate
from .arithmetic import DOUBLE_DOUBLES, FLOATS, Arithmetic, DoubleDouble
from .forms import MOST_STACKED, TOLERANCE

# Few enough for a formula's arrays to stay in the cache; with fewer, threads spend their time passing Python's lock.
_ROWS_AT_ONCE = 40_000
# A longer group repays a set-up of its own, after which its rows go faster.
_MOST_ROWS = 100_000
# With constants within this range, and sizes taken as at least these floors, no error bound underflows.
_WIDEST, _LEAST_PRODUCT, _LEAST_COEFFICIENT = 2.0**250, 2.0**-200, 2.0**-100

Triangle = Iterable[tuple[int, int, Ratio]]
Attempt = Callable[[Rows, Array, Arithmetic], Mapping[str, Array]]
"""Makes columns of some rows, given the places of their groups. The one called is_sure says which rows are good."""


def ask_for_forms(e: Estimate, matrix: Triangle = ()) -> dict[Any, Any]:
    """Return what the batched solver is to find for `StackedForms`, given a matrix over the centred columns."""
    columns = e.columns.items
    wanted: dict[Any, Any] = {
        "n": rounded((e.n, 1)),
        "rss": enclosed(e.rss),
        "weight": enclosed(total_weight(e.moments)),
    }
    if any(column.cell for column in columns) and e.rank < len(Columns(e.design, e.sums).names):
        wanted["may lack cells"] = wanted["n"]
    for k, column in enumerate(columns[:-1]):
        wanted["coefficient", column] = enclosed(mean(e, -1) if e.centred and not k else e.coefficient(k))
        if e.centred and k:
            wanted["centre", column] = enclosed(mean(e, k))
    for i, j, value in matrix:
        wanted["matrix", frozenset((columns[i], columns[j]))] = enclosed(value)
    return wanted


def stack(design: Design, sums: Sums, ask: Ask, *further: Sums) -> "StackedForms | None":
    """Return the forms that `ask` asks for, or None if the groups must go one by one."""
    if not is_stackable(design, sums):
        return None
    solved = solve_groups(design, sums, ask, *further, drops_columns=True)
    if not 0 < sum(key[0] == "coefficient" for key in solved.results) <= MOST_STACKED:
        return None
    return StackedForms(design, sums, solved)


def is_stackable(design: Design, sums: Sums) -> bool:
    is_small = len(design.layout.blocks) - 2 + design.has_intercept <= MOST_STACKED
    return (
        bool(design.spec.by)
        and is_small
        and BatchEstimate.suits(design)
        and sums.totals[()].counts().min() <= _MOST_ROWS
    )


class Bounded(NamedTuple):
    """A value for each row, in some arithmetic."""

    value: Any
    size: Array
    """Its magnitude, as a float."""
    error: Any

    def is_within(self, tolerance: float) -> Array:
        return np.asarray((self.error <= tolerance * self.size) & (self.size < np.inf))


def gathered(balls: Array, members: Array, arithmetic: Arithmetic) -> Any:
    """Return each row's constant, from the high parts, low parts and radii of the groups."""
    highs = balls[0].take(members)
    return highs if arithmetic is FLOATS else DoubleDouble(highs, balls[1].take(members))


def evaluated(polynomial: Polynomial, rows: Rows, arithmetic: Arithmetic) -> tuple[Any, Array]:
    """Return a polynomial in the atoms, and a bound on its error."""
    size: Any = 0.0
    for monomial, coefficient in polynomial.items():
        term: Any = max(abs(nearest(coefficient)), _LEAST_COEFFICIENT)
        steps = len(polynomial) + 2
        for atom in map(rows.atom, monomial):
            sizes = np.abs(atom.floats())
            term = term * np.maximum(sizes, np.sign(sizes) * _LEAST_PRODUCT ** (1 / len(monomial)))
            steps += 2 * len(atom.factors[0]) + 2
        size = size + term * (steps * arithmetic.epsilon)
    return arithmetic.polynomial(polynomial, rows.atom, len(rows)), size


def attempted(rows: Rows, members: Array, attempt: Attempt, needs_more: Array | None = None) -> dict[str, Array]:
    """Return the columns that `attempt` makes of some rows: in floats, and in double-doubles where those are not sure.

    `needs_more` says of each group whether floats will never do.
    """
    is_redone = np.zeros(len(rows), bool) if needs_more is None else needs_more.take(members)
    if is_redone.all():
        return _in_stretches(rows, members, attempt, DOUBLE_DOUBLES)
    found = _in_stretches(rows, members, attempt, FLOATS)
    if len(rest := np.flatnonzero(is_redone | ~found["is_sure"])):
        for name, values in _in_stretches(rows.take(rest), members[rest], attempt, DOUBLE_DOUBLES).items():
            found[name][..., rest] = values
    return found


def served(
    rows: Rows, members: Array, attempt: Attempt, needs_more: Array | None = None
) -> tuple[Rows, dict[str, Array], Rows]:
    """Return the rows that are members of a group and are sure, their columns, and the rest of the rows."""
    is_done = members >= 0
    if not is_done.any():
        return rows.where(is_done), {}, rows
    columns = attempted(rows.where(is_done), members if is_done.all() else members[is_done], attempt, needs_more)
    if not (is_sure := columns.pop("is_sure")).all():
        is_done[is_done.copy()] = is_sure
        columns = {name: values[is_sure] for name, values in columns.items()}
    return rows.where(is_done), columns, rows.take(np.flatnonzero(~is_done))


def _in_stretches(rows: Rows, members: Array, attempt: Attempt, arithmetic: Arithmetic) -> dict[str, Array]:
    found: dict[str, Array] = {}
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        stop = start + _ROWS_AT_ONCE
        with np.errstate(all="ignore"):
            columns = attempt(rows.stretch(start, stop), members[start:stop], arithmetic)
        for name, values in columns.items():
            if name not in found:
                found[name] = np.empty((*values.shape[:-1], len(rows)), values.dtype)
            found[name][..., start:stop] = values
    return found


def _least_value(design: Design, sums: Sums, columns: list[DesignColumn], weight: Array) -> Array | None:
    """Return, for each group, a bound from below on 1 / det XᵀWX; or None unless all the fitted numbers are whole.

    The determinant is at most the product of the diagonal.
    """
    blocks = design.layout.blocks
    polynomials = [design.layout.weight, *(block.polynomial for block in blocks)]
    terms = [term for polynomial in polynomials for term in polynomial.items()]
    if any(coefficient.denominator * sums.denominator(monomial) != 1 for monomial, coefficient in terms):
        return None
    extents, least = sums.extents.array(), np.full(len(weight), 0.5)
    largest = np.maximum(extents[:, 0::3], extents[:, 1::3])
    with np.errstate(all="ignore"):
        for column in columns:
            own = blocks[column.block].polynomial.items()
            size = sum(abs(nearest(coefficient)) * largest[:, list(m)].prod(axis=1) for m, coefficient in own)
            least /= weight * np.maximum(size, 1) ** 2
    return least


class StackedForms:
    """The columns are all those that any group has. A group's constants are zero for those that it lacks."""

    def __init__(self, design: Design, sums: Sums, solved: Solved) -> None:
        self.design, self._totals, self.row_counts = design, sums.totals, sums.totals[()].counts()
        found = solved.results
        self.columns: list[DesignColumn] = [key[1] for key in found if key[0] == "coefficient"]
        self.n, self.weight, self.rss = found["n"], found["weight"][0], found["rss"]
        self.rank = np.sum([~np.isnan(found["coefficient", column][0]) for column in self.columns], axis=0)
        self._balls = {key: np.where(np.isnan(balls), 0, balls) for key, balls in found.items() if type(key) is tuple}
        sizes = np.abs([self.weight, self.rss[0], *(balls[0] for balls in self._balls.values())])
        self.is_stacked = solved.is_solved & ((sizes < _WIDEST) & ((sizes > 1 / _WIDEST) | (sizes == 0))).all(axis=0)
        """For each group, whether its constants are here."""
        self.is_stacked &= self.row_counts <= _MOST_ROWS
        self.may_lack_cells = ~np.isnan(found.get("may lack cells", np.full(len(self.n), np.nan)))
        """For each group, whether it has dropped a column and has categories, so that some rows have no prediction."""
        self._prepare_bounds()
        self._least = _least_value(design, sums, self.columns, self.weight)

    def _matrix(self, i: int, j: int) -> Array | None:
        return self._balls.get(("matrix", frozenset((self.columns[i], self.columns[j]))))

    def _prepare_bounds(self) -> None:
        """Find sₖ and ρ for each group, such that entry (j, k) of the matrix is at most sⱼsₖ, and its radius ρsⱼsₖ."""
        size = len(self.columns)
        entries = {
            (i, j): balls for i in range(size) for j in range(i + 1) if (balls := self._matrix(i, j)) is not None
        }
        if not entries:
            return
        self._roots = [np.sqrt(np.abs(entries[k, k][0]) + entries[k, k][2]) for k in range(size)]
        self._looseness = np.zeros(len(self.n))
        with np.errstate(all="ignore"):
            for (i, j), balls in entries.items():
                np.fmax(self._looseness, balls[2] / (self._roots[i] * self._roots[j]), out=self._looseness)

    def members(self, rows: Rows) -> Array:
        """Return the place of each row's group, or -1 if it has no constants here."""
        places = self._totals[()].cells.places_of_rows(rows.groups)
        return np.where(self.is_stacked[places], places, -1)

    def cell_sizes(self, rows: Rows) -> Iterator[tuple[Factors, Array]]:
        """Yield the factors of each term that has some, with the number of fitted rows in each row's cell of them."""
        for factors in {block.factors for block in self.design.layout.blocks if block.factors}:
            cells = self._totals[factors]
            places = cells.cells.places_of_rows([*rows.groups, *(rows.factors[factor] for factor in factors)])
            yield factors, np.where(places < 0, 0, cells.counts()[places])

    def _signs(self, rows: Rows, column: DesignColumn) -> Array:
        signs, factors = np.zeros(len(rows)), [rows.factors[k] for k in self.design.layout.blocks[column.block].factors]
        for cell, sign in column.signed_cells:
            inside = [
                np.array([name == level for name in names])[codes]
                for (codes, names), level in zip(factors, cell, strict=True)
            ]
            signs[np.all(inside, axis=0)] = sign
        return signs

    def values(self, rows: Rows, arithmetic: Arithmetic) -> Iterator[tuple[Any, Array] | None]:
        """Yield each column with a bound on its error, and None for the constant."""
        blocks = {block: self.design.layout.blocks[block] for block, *_ in self.columns if block}
        terms = {k: evaluated(block.polynomial, rows, arithmetic) for k, block in blocks.items()}
        for column in self.columns:
            if not column.cell:
                yield terms.get(column.block)
                continue
            (value, error), signs = terms[column.block], self._signs(rows, column)
            value = value * signs if arithmetic is FLOATS else DoubleDouble(value.high * signs, value.low * signs)
            yield value, error * np.abs(signs)

    @cached_property
    def gains(self) -> list[Array]:
        """How far a unit of each column can move the whitened ones in each group, if the matrix is the bread."""
        roots = dict(zip(self.columns, self._roots, strict=True))
        # The constant is also in each centred column, times that column's centre.
        shared = sum(roots[key[1]] * np.abs(balls[0]) for key, balls in self._balls.items() if key[0] == "centre")
        return [(root if column.block else root + shared) * np.sqrt(self.weight) for column, root in roots.items()]

    def deviations(self, rows: Rows, members: Array, arithmetic: Arithmetic) -> list[Bounded | None]:
        """Return each column less its centre, with None for the constant."""
        found: list[Bounded | None] = []
        for column, values in zip(self.columns, self.values(rows, arithmetic), strict=True):
            if values is None:
                found.append(None)
                continue
            value, error = values
            if (centres := self._balls.get(("centre", column))) is not None:
                centre = gathered(centres, members, arithmetic)
                value = value - centre
                error = error + centres[2].take(members) + 2 * arithmetic.epsilon * np.abs(arithmetic.to_floats(centre))
            found.append(Bounded(value, np.abs(arithmetic.to_floats(value)), error))
        return found

    def linear(self, deviations: list[Bounded | None], members: Array, arithmetic: Arithmetic) -> Bounded:
        """Return the fitted values, without any offset."""
        total, error, slip = None, np.zeros(len(members)), (len(deviations) + 2) * arithmetic.epsilon
        for column, deviation in zip(self.columns, deviations, strict=True):
            balls = self._balls["coefficient", column]
            term, radius = gathered(balls, members, arithmetic), balls[2].take(members)
            size = np.abs(arithmetic.to_floats(term))
            if deviation is None:
                error += radius + slip * size
            else:
                term = term * deviation.value
                error += (radius + slip * size) * deviation.size + (size + radius) * deviation.error
            total = term if total is None else total + term
        return Bounded(total, np.abs(arithmetic.to_floats(total)), error)

    def is_zero(self, members: Array, bound: Array) -> Array:
        """Return where a fitted value, 1 − h or (1 − h)·RSS − we² must be zero, given a bound on its size.

        No error is small beside zero, which is common among whole numbers. But there, each of these is a whole number
        over det XᵀWX.
        """
        return np.zeros(len(members), bool) if self._least is None else np.asarray(bound < self._least[members])

    def fitted(self, rows: Rows, members: Array, fit: Bounded) -> tuple[Array, Array]:
        """Return the fitted values that `linear` found as floats, with any offset; and which of them are sure."""
        values, is_sure = np.array(getattr(fit.value, "high", fit.value)), fit.is_within(TOLERANCE)
        if not is_sure.all() and (is_zero := self.is_zero(members, fit.size + fit.error)).any():
            for atom in {atom for block in self.design.layout.blocks[:-1] for m in block.polynomial for atom in m}:
                factors, denominator = rows.atom(atom).factors
                is_zero &= np.all([factor == np.rint(factor) for factor in factors], axis=0) & (denominator == 1)
            values[is_zero], is_sure[is_zero] = 0, True
        return self.design.offset(rows) + values, is_sure

    def quadratic(self, deviations: list[Bounded | None], members: Array, arithmetic: Arithmetic) -> Bounded:
        """Return xᵀMx."""

        def times(value: Any, k: int) -> Any:
            return value if (deviation := deviations[k]) is None else value * deviation.value

        total, reach, slip = None, np.zeros(len(members)), np.zeros(len(members))
        for i, deviation in enumerate(deviations):
            row = None
            for j in range(i + 1):
                if (balls := self._matrix(i, j)) is not None:
                    term = times(gathered(balls, members, arithmetic), j)
                    # The matrix is symmetric, so what lies off the diagonal counts twice.
                    row = term if row is None else row + term if j < i else row + row + term
            total = times(row, i) if total is None else total + times(row, i)
            root = self._roots[i].take(members)
            reach += root if deviation is None else root * deviation.size
            slip += 0 if deviation is None else root * deviation.error
        looseness = self._looseness.take(members) + (2 * len(deviations) + 4) * arithmetic.epsilon
        return Bounded(total, np.abs(arithmetic.to_floats(total)), looseness * reach**2 + (2 * reach + slip) * slip)
