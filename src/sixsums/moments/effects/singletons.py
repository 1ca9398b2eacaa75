"""Rows that are alone in a level, or become so when others of the kind are left out. The effects fit them perfectly."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ...exact.sums.plan import Array
from .system import System


class Singletons(NamedTuple):
    is_emptied: Array
    """For each level, whether all its rows are singletons."""
    rows: int = 0
    sums: tuple[Fraction, Fraction, Fraction] = (Fraction(0), Fraction(0), Fraction(0))
    """Their Σw, Σwy and Σwy², where y is the last column."""
    log_weights: float = 0.0


def singletons_of(system: System, are_counts: bool) -> Singletons:
    """Find the singletons. If the weights `are_counts`, a row with a count above 1 is not alone."""
    counts = (
        system.weights.floats() if are_counts or system.cells.weights is None else _by_level(system, system.cells.rows)
    )
    counts = np.rint(counts).astype(np.int64)
    if counts.min() > 1:
        return Singletons(np.zeros(system.size, bool))
    rounds = _peeled(system, counts)
    is_emptied = counts == 0
    emptied, places = np.flatnonzero(is_emptied), np.cumsum(is_emptied) - 1
    # What is left of a level's sum of wy, once its other rows have gone, is the wy of its last row.
    numerators, denominator = system.columns[-1].take(emptied).wholes()
    left, found = np.array(numerators, object), []
    for levels, cells in rounds:
        found.append(left[places[levels]])
        for own in system.levels_at(cells):
            np.subtract.at(left, places[own[is_emptied[own]]], found[-1][is_emptied[own]])
    products, cells = np.concatenate(found), np.concatenate([cells for _, cells in rounds])
    total = Fraction(products.sum(), denominator)
    if system.cells.weights is None:
        squares = Fraction(products @ products, denominator**2)
        return Singletons(is_emptied, len(cells), (Fraction(len(cells)), total, squares))
    weights = system.cells.weights.take(cells)
    wholes, below = weights.wholes()
    squares = sum(map(Fraction, products * products, wholes), Fraction(0)) * below / denominator**2
    return Singletons(is_emptied, len(cells), (weights.total(), total, squares), float(np.log(weights.floats()).sum()))


def _by_level(system: System, values: Array) -> Array:
    """Return the sum of a value of each cell within each level."""
    parts = zip(system.cells.codes, system.sizes, strict=True)
    return np.concatenate([np.bincount(codes, values, size) for codes, size in parts])


def _peeled(system: System, counts: Array) -> list[tuple[Array, Array]]:
    """Take the singletons out of the levels' counts, and return those of each round, as their levels and cells.

    The first round searches for its cells. Then the positions of a level's cells are kept as a sum, which names its
    last cell, so that a round costs only its own rows.
    """
    levels, cells = _first_round(system, counts)
    rounds, positions = [], None
    while len(cells):
        cells, firsts = np.unique(cells, return_index=True)
        rounds.append((levels[firsts], cells))
        touched = np.concatenate(system.levels_at(cells))
        np.subtract.at(counts, touched, 1)
        levels = touched[counts[touched] == 1]
        if not len(levels):
            break
        if positions is None:
            positions = _by_level(system, np.arange(len(system.cells), dtype=float)).astype(np.int64)
        np.subtract.at(positions, touched, np.tile(cells, len(system.spans)))
        cells = positions[levels]
    return rounds


def _first_round(system: System, counts: Array) -> tuple[Array, Array]:
    """Return the levels that have one row, and the cell of each."""
    levels, cells = [], []
    for codes, span in zip(system.cells.codes, system.spans, strict=True):
        if (is_alone := counts[span] == 1).any():
            cells.append(np.flatnonzero(is_alone[codes]))
            levels.append(codes[cells[-1]] + span.start)
    return np.concatenate(levels), np.concatenate(cells)
