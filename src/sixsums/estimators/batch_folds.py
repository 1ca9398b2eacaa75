"""The held-out errors of many folds, through the batched solver."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from ..exact.algebra.rounding import Pending, enclosed, rounded
from ..exact.batch.totals import Key, Totals, signed_digits
from ..exact.sums.by_cell import ByCell
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from ..moments.folds import Folds, held_out_rss
from .batch_solver import MOST_COLUMNS, BatchSolver, fits_at_once
from .estimate import Estimate

_DIGIT = (1 << 32) - 1


def solve_folds(e: Estimate, folds: Folds) -> tuple[Array, Fraction, Fraction]:
    """Return which folds were solved, the sum of Σ w e² over those, and a bound on the error of that sum.

    A fold without which a coefficient is lost is not among them.
    """
    is_solved, parts = np.zeros(len(folds), bool), [np.zeros((3, 0))]
    # A fold's sum need only be accurate beside the usual one. So that is added, and taken off again at the end.
    usual = Fraction(2) ** (e.rss[0].bit_length() - (e.rss[1] * len(folds)).bit_length()) if e.rss[0] else Fraction(0)

    def ask(outside: Estimate, inside: Sums) -> dict[Any, Pending]:
        if outside.rank < e.rank:
            return {"lost": rounded((outside.n, 1))}
        above, below = held_out_rss(outside, outside.moments, inside)
        return {"rss": enclosed((above * usual.denominator + below * usual.numerator, below * usual.denominator))}

    if len(e.names) <= MOST_COLUMNS:
        cells, solver = _Cells(folds), BatchSolver(e.design.ungrouped, ask)
        step, likes = fits_at_once(e.design, len(cells.places)), _likes(e, folds)
        dropped = tuple(e.names[column] for column in e.dependences)
        for some in (slice(start, start + step) for start in range(0, len(folds), step)):
            found = solver.solve(Totals(likes, cells.digits(some)), dropped).results.get("rss")
            if found is not None:
                is_solved[some] = ~np.isnan(found[0])
                parts.append(found[:, is_solved[some]])
    balls = np.concatenate(parts, axis=1)
    terms = balls[:2].ravel().tolist()
    high = math.fsum(terms)
    low = math.fsum([*terms, -high])
    total = Fraction(high) + Fraction(low) - usual * int(is_solved.sum())
    return is_solved, total, Fraction(2 * float(balls[2].sum()) + abs(low) * 2.0**-52)


def _likes(e: Estimate, folds: Folds) -> tuple[Sums, Sums]:
    inside = Sums(folds.sums.monomials, folds.sums.denominators, {})
    return Sums(inside.monomials, inside.denominators, {}, ByCell([()], e.sums.extents[()])), inside


class _Cells:
    """The totals of each cell of the categories, within each fold and outside it."""

    def __init__(self, folds: Folds) -> None:
        self._tables = {factors: signed_digits(cells.digits()) for factors, cells in folds.sums.totals.items()}
        self.places = folds.places
        self._wholes = {key: self._tables[key[0]][own[own >= 0]].sum(axis=0) for key, own in self.places.items()}

    def digits(self, folds: slice) -> dict[Key, Array]:
        """Return the totals outside some folds as part 0, and those inside them as part 1."""
        outside, inside = {}, {}
        for (factors, cell), places in self.places.items():
            own = np.where(places[folds, None, None] >= 0, self._tables[factors][places[folds]], 0)
            outside[Key(0, factors, cell)] = _carried(self._wholes[factors, cell] - own)
            inside[Key(1, factors, cell)] = own
        return outside | inside


def _carried(sums: Array) -> Array:
    """Return sums of digits as digits again, with one more for what is carried."""
    digits = np.concatenate([sums, np.zeros_like(sums[..., :1])], axis=-1)
    for place in range(sums.shape[-1]):
        digits[..., place + 1] += digits[..., place] >> 32
        digits[..., place] &= _DIGIT
    return digits
