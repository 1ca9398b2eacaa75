"""A batch's sums within folds."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from ..design.rows import Rows, by_group
from ..exact.sums.by_cell import NO_CELLS
from ..exact.sums.cells import Labels, WholeNames
from ..exact.sums.summing import sum_columns
from ..exact.sums.sums import Sums
from ..moments.folds import Folds, check_fold_sums
from .scan import sum_rows

_VALUES_AT_ONCE = 1 << 23
"""Sorting rows into their folds copies them, so it is done a stretch at a time."""


def sum_in_folds(rows: Rows) -> Sums:
    """Return the sums of some usable rows, with each group's `Folds`."""
    if rows.design.spec.by or rows.design.categories or not len(rows):
        # This also refuses a category with too many levels, before each fold has sums for them all.
        return replace(
            sum_rows(rows), folds={group: _folds(part, _within_folds(part)) for group, part in by_group(rows)}
        )
    sums = _within_folds(rows)
    return replace(sums.pooled(), folds={(): _folds(rows, sums)})


def _folds(rows: Rows, sums: Sums) -> Folds:
    asked = rows.design.spec.folds
    return Folds(replace(sums, extents=NO_CELLS), asked if isinstance(asked, int) else None)


def _within_folds(rows: Rows) -> Sums:
    labels, monomials = _fold_of_each(rows), rows.design.layout.monomials
    check_fold_sums(int(np.count_nonzero(np.bincount(labels.codes))) * len(monomials[()]))
    step = _VALUES_AT_ONCE // len(rows.atoms)

    def summed(some: slice) -> Sums:
        atoms, factors = [atom.take(some) for atom in rows.atoms], [factor.take(some) for factor in rows.factors]
        return sum_columns(atoms, [labels.take(some)], factors, monomials)

    return reduce(add, (summed(slice(start, start + step)) for start in range(0, len(rows), step)))


def _fold_of_each(rows: Rows) -> Labels:
    asked = rows.design.spec.folds
    if isinstance(asked, str):
        return rows.labels[asked]
    assert asked
    codes = np.arange(min(asked, len(rows)))
    return Labels(np.tile(codes, -(-len(rows) // len(codes)))[: len(rows)], WholeNames(codes + 1))
