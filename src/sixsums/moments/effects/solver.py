"""The normal equations of the effects in float64: the largest effect is eliminated, and the others are iterated."""

from itertools import combinations
from typing import Any

import numpy as np

from ...caching import cached_property
from ...design.limits import MOST_FOR_LEVERAGE
from ...exact.algebra.blas import single_threaded
from ...exact.sums.plan import Array
from .system import System

_TOLERANCE = 1e-12
_PATIENCE = 400
"""After this many steps, the levels count as poorly connected."""
_RIDGE = 1e-13
_CELLS_AT_ONCE = 1 << 22


class Solver:
    """With A = [[diag(w), B], [Bᵀ, C]], the other effects solve the Schur complement C − Bᵀ diag(1/w) B."""

    def __init__(self, system: System) -> None:
        self._system, self._span = system, system.spans[system.largest]
        self._weights = system.weights.floats()
        self._rest = np.r_[0 : self._span.start, self._span.stop : system.size]
        self._large_weights, self._rest_weights = self._weights[self._span, None], self._weights[self._rest, None]
        self._factors: Any = None
        self.accuracy = 1e-13
        """About the relative error of the sum of squares that the last solution explains."""

    def __getstate__(self) -> dict[str, Any]:
        """Leave the factors out, which cannot be pickled."""
        return {**vars(self), "_factors": None}

    def _among_rest(self, levels: Array, effect: int) -> Array:
        return levels - self._system.sizes[self._system.largest] if effect > self._system.largest else levels

    @cached_property
    def _blocks(self) -> tuple[Any, Any]:
        """B and C."""
        from scipy.sparse import block_array, diags_array, hstack

        system, cells = self._system, self._system.cells
        weights = cells.rows.astype(float) if cells.weights is None else cells.weights.floats()

        def table(first: int, second: int) -> Any:
            return _table(weights, cells.codes[first], cells.codes[second], system.sizes[first], system.sizes[second])

        corner = {(k, k): diags_array(self._weights[system.spans[k]]) for k in system.others}
        for first, second in combinations(system.others, 2):
            corner[first, second] = table(first, second)
            corner[second, first] = corner[first, second].T
        return (
            hstack([table(system.largest, effect) for effect in system.others], format="csr"),
            block_array([[corner[i, j] for j in system.others] for i in system.others], format="csr"),
        )

    def _complement(self) -> Any:
        border, corner = self._blocks
        return corner - border.T @ border.multiply(1 / self._large_weights).tocsr()

    def _complement_times(self, vectors: Array) -> Array:
        border, corner = self._blocks
        return np.asarray(corner @ vectors - border.T @ (border @ vectors / self._large_weights))

    def solve(self, sums: Array) -> Array:
        """Return a solution of A α = sums, which has a column for each right side."""
        means = sums[self._span] / self._large_weights
        if not len(self._rest):
            return np.asarray(means)
        border, effects = self._blocks[0], np.empty_like(sums)
        right = sums[self._rest] - border.T @ means
        goals = _TOLERANCE**2 * (sums**2 / self._weights[:, None]).sum(axis=0)
        rest = None if self._factors else self._conjugate_gradients(right, goals, _PATIENCE)
        if rest is None and not self._factors and not self._is_sparse():
            rest = self._conjugate_gradients(right, goals, 4 * len(self._rest))
        effects[self._rest] = rest = self._by_factors(right) if rest is None else rest
        effects[self._span] = means - border @ rest / self._large_weights
        return effects

    def _conjugate_gradients(self, right: Array, goals: Array, steps: int) -> Array | None:
        """Return the solution, or None if the residuals' squares are not within their goals after so many steps."""
        diagonal = self._rest_weights - self._blocks[0].power(2).T @ (1 / self._large_weights)
        diagonal = np.maximum(diagonal, 1e-6 * self._rest_weights)
        solution, residual, direction = np.zeros_like(right), right.copy(), np.zeros_like(right)
        previous = np.ones(right.shape[1])
        for _ in range(steps):
            is_open = (residual**2 / self._rest_weights).sum(axis=0) > goals
            if not is_open.any():
                return solution
            scaled = residual / diagonal * is_open
            energy = (residual * scaled).sum(axis=0)
            direction = scaled + direction * (energy / previous)
            image = self._complement_times(direction)
            curvature = np.where(is_open, (direction * image).sum(axis=0), 1)
            if not (curvature > 0).all():
                return None
            solution += direction * (energy / curvature)
            residual -= image * (energy / curvature)
            previous = np.where(is_open, energy, 1)
        return None

    def _is_sparse(self) -> bool:
        """Say whether the complement is likely to have sparse factors, as that of a long chain of levels has."""
        return len(self._rest) <= MOST_FOR_LEVERAGE or self._complement().nnz <= 30 * len(self._rest)

    def _by_factors(self, right: Array) -> Array:
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import splu

        if not self._factors:
            # The complement is singular, since a constant can move from one effect to another.
            regular = (self._complement() + diags_array(_RIDGE * self._rest_weights[:, 0])).tocsc()
            self._factors = splu(regular, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
            self.accuracy = 1e-4
        solution = np.zeros_like(right)
        for _ in range(4):
            solution += self._factors.solve(right - self._complement_times(solution))
        return solution

    @cached_property
    def _root_of_inverse(self) -> Array:
        """R such that RRᵀ is a generalised inverse of the complement."""
        scales = self._rest_weights**-0.5
        with single_threaded():
            values, vectors = np.linalg.eigh(self._complement().toarray() * scales * scales.T)
        is_kept = values > _TOLERANCE
        return np.ascontiguousarray(vectors[:, is_kept] * scales / np.sqrt(values[is_kept]))

    def variances(self, levels: list[Array]) -> Array:
        """Return dᵀA⁺d for the indicators d of some rows' levels. It takes a dense inverse of the complement."""
        system = self._system
        large = levels[system.largest] - self._span.start
        found = 1 / self._large_weights[large, 0]
        step = _CELLS_AT_ONCE // max(len(self._rest), 1)
        for start in range(0, len(large) if system.others else 0, step):
            some, root = slice(start, start + step), self._root_of_inverse
            gaps = self._blocks[0][large[some]] @ root / self._large_weights[large[some]]
            for effect in system.others:
                gaps -= root[self._among_rest(levels[effect][some], effect)]
            found[some] += (gaps**2).sum(axis=1)
        return np.asarray(found)


def _table(weights: Array, rows: Array, columns: Array, height: int, width: int) -> Any:
    """Return the total weight of each pair of levels, as a sparse matrix."""
    from scipy.sparse import coo_array, csr_array

    if height * width > 2 * len(weights):
        return coo_array((weights, (rows.astype(np.int32), columns.astype(np.int32))), (height, width)).tocsr()
    # Counting into a full table saves the sort.
    totals = np.bincount(rows.astype(np.intp) * width + columns, weights, height * width)
    places, starts = np.tile(np.arange(width, dtype=np.int32), height), np.arange(height + 1) * width
    return csr_array((totals, places, starts), (height, width))
